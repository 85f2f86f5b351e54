from .contrastive import ContrastiveDCKM as ContrastiveDCKM
from .dckm import DCKM as DCKM
from .dctlssc import DCTLSSC as DCTLSSC
from .deconfcluster import DeConFCluster as DeConFCluster
from .dsc import DSC as DSC
from .dsc import ODSC as ODSC
