"""The streaming analysis: frames go in one at a time, and measured fields come out."""
