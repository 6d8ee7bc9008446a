"""Compare a lab's own conditions. Only `anova` needs the `stats` extra."""
