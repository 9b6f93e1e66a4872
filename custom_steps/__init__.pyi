from .chain import Chain as Chain
from .options import Options as Options
from .sampler import Sampler as Sampler
from .step import VsLDAStep as VsLDAStep
