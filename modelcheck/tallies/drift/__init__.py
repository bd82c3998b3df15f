"""The tallies that are fitted on a reference: shares of bins, and values that it lacks."""
