"""All detectors, by the names that users select and that exports show."""

from wedge_core.detectors.bursts import detect_fan_in, detect_fan_out, detect_review_bursts
from wedge_core.detectors.findings import Detector
from wedge_core.detectors.flows import detect_cycles, detect_pass_through
from wedge_core.detectors.fraudar import run_fraudar
from wedge_core.detectors.lockinfer import run_lockinfer
from wedge_core.detectors.outliers import detect_feature_outliers, run_catchsync
from wedge_core.detectors.shared_values import detect_copied_text, detect_shared_values

DETECTORS: dict[str, Detector] = {
    "fraudar": run_fraudar,
    "lockinfer": run_lockinfer,
    "outliers": detect_feature_outliers,
    "catchsync": run_catchsync,
    "bursts": detect_review_bursts,
    "fan-in": detect_fan_in,
    "fan-out": detect_fan_out,
    "pass-through": detect_pass_through,
    "cycles": detect_cycles,
    "shared": detect_shared_values,
    "copied": detect_copied_text,
}
