"""The additive kernel: smooth tables of single columns and pairs, sized by their evidence."""
