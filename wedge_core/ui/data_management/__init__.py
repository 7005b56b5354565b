"""The forms of the Data and Admin pages."""
