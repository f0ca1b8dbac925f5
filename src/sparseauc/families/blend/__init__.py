"""The auto kernel: the additive kernel's tables, averaged with the adaptive kernel's cosines."""
