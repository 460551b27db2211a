"""An exam: what is asked, the phases it goes through, and how fields become its result."""
