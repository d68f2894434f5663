"""The tools that all the sample agents have."""

_deployed = []


def deploy(version: str, replicas: int = 1) -> str:
    """Deploys a version."""
    _deployed.append(version)
    return f"deployed {version}"


def deployments() -> str:
    """Lists every version that has been deployed."""
    return f"versions: {' '.join(_deployed)}"
