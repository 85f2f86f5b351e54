from . import metrics as metrics
from .conv.contrastive import ContrastiveDCKM as ContrastiveDCKM
from .conv.dckm import DCKM as DCKM
from .conv.dctlssc import DCTLSSC as DCTLSSC
from .conv.deconfcluster import DeConFCluster as DeConFCluster
from .conv.dsc import DSC as DSC
from .conv.dsc import ODSC as ODSC
from .ksrc import KSRC as KSRC
