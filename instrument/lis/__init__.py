"""Sending approved results to the laboratory information system, as HL7 over MLLP."""
