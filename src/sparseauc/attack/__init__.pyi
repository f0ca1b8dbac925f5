# The public names. Editors read this file, and `__init__.py` imports each name on first use.
from sparseauc.attack.csht import CSHT as CSHT
from sparseauc.attack.csht import module_score as module_score
