"""From what was measured to a verdict on each rule. There are no rows here, only their counts."""
