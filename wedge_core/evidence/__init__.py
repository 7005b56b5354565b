"""The evidence that is shown about accounts: events, reasons, networks and rings."""
