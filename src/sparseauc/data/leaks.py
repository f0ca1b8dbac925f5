"""Groups as numbers."""

from sparseauc.data.identity import group_codes

__all__ = ["group_codes"]
