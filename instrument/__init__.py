"""The daemon and the command line: devices, acquisition, exams, storage and the API."""
