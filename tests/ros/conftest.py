import itertools

import pytest
from peer import Peer

DOMAINS = itertools.count(1)


@pytest.fixture
def peer(monkeypatch):
    """Each test has a domain of its own."""
    peer = Peer(next(DOMAINS))
    monkeypatch.setenv("ROS_DOMAIN_ID", str(peer.domain))
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    return peer
