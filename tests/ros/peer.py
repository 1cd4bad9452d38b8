"""An independent DDS participant: Cyclone DDS, with types made from rosbags' definitions."""

import dataclasses
import itertools
import sys
import time
from functools import cache

import messages as m
import numpy as np
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication, BuiltinTopicDcpsSubscription
from cyclonedds.core import Policy, Qos
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from messages import IMAGE, STORE
from program import until

RELIABLE = Policy.Reliability.Reliable(10**9)
LATCHED = Policy.Durability.TransientLocal


def idl_field(kind, detail):
    match kind.name:
        case "BASE":
            return {"string": str, "bool": bool}.get(detail[0]) or getattr(types, detail[0])
        case "NAME":
            return idl(detail)
        case "ARRAY":
            return types.array[idl_field(*detail[0]), detail[1]]
    return types.sequence[idl_field(*detail[0])]


def struct(type_name, fields):
    package, kind, name = type_name.split("/")
    return make_idl_struct(name, f"{package}::{kind}::dds_::{name}_", fields)


@cache
def idl(type_name):
    return struct(type_name, {name: idl_field(*kind) for name, kind in STORE.fielddefs[type_name][1]})


def to_idl(value):
    if isinstance(value, np.ndarray):
        return value.tobytes() if value.dtype == np.uint8 else value.tolist()
    if not dataclasses.is_dataclass(value):
        return value
    names = [name for name, _ in STORE.fielddefs[value.__msgtype__][1]]
    return idl(value.__msgtype__)(**{name: to_idl(getattr(value, name)) for name in names})


class Inbox:
    def __init__(self, reader):
        self.reader, self.taken = reader, []

    def all(self):
        while samples := self.reader.take(100):
            self.taken += [sample for sample in samples if sample.sample_info.valid_data]
        return self.taken

    def wait(self, count=1):
        until(lambda: len(self.all()) >= count)
        return self.taken

    def wait_for_publisher(self):
        until(lambda: self.reader.get_subscription_matched_status().current_count)


class Outbox:
    def __init__(self, writer):
        self.writer = writer

    def wait_for_subscriber(self):
        until(lambda: self.writer.get_publication_matched_status().current_count)
        return self

    def send(self, message):
        self.writer.write(to_idl(message))


class Peer:
    def __init__(self, domain):
        self.domain, self.participant = domain, DomainParticipant(domain)

    def subscribe(self, name, type_name, reliable=True):
        policies = [RELIABLE if reliable else Policy.Reliability.BestEffort, Policy.History.KeepAll]
        policies += [LATCHED] if name.endswith("tf_static") else []
        return Inbox(DataReader(self.participant, Topic(self.participant, f"rt{name}", idl(type_name)), Qos(*policies)))

    def advertise(self, name, type_name, kind=None, latched=False):
        topic = Topic(self.participant, f"rt{name}", kind or idl(type_name))
        return Outbox(DataWriter(self.participant, topic, Qos(RELIABLE, *[LATCHED] * latched)))

    def endpoints(self):
        """The names and types of the other participants' DDS topics."""
        kinds = (BuiltinTopicDcpsPublication, BuiltinTopicDcpsSubscription)
        found = [sample for kind in kinds for sample in BuiltinDataReader(self.participant, kind).read(500)]
        return {(one.topic_name, one.type_name) for one in found if one.participant_key != self.participant.guid}

    def call(self, name, type_name, request_fields, response_fields, **request):
        """Calls a service as rmw_cyclonedds does, with the caller's id and a count before each message."""
        head = {"caller": types.uint64, "count": types.int64}
        asks = struct(f"{type_name}_Request", head | request_fields)
        answers = struct(f"{type_name}_Response", head | response_fields)
        inbox = Inbox(DataReader(self.participant, Topic(self.participant, f"rr{name}Reply", answers), Qos(RELIABLE)))
        outbox = Outbox(DataWriter(self.participant, Topic(self.participant, f"rq{name}Request", asks), Qos(RELIABLE)))
        inbox.wait_for_publisher()
        outbox.wait_for_subscriber()
        time.sleep(0.2)
        outbox.writer.write(asks(caller=7, count=3, **request))
        assert inbox.wait()[0].count == 3
        return inbox.taken[0]

    def trigger(self, name):
        response = {"success": bool, "message": str}
        assert self.call(name, "std_srvs/srv/Trigger", {"nothing": types.uint8}, response, nothing=0).success


class Camera:
    """Sends images, each with a stamp of its own."""

    def __init__(self, peer, topic="/camera/image_raw", make=m.image):
        self.images = peer.advertise(topic, m.IMAGE if make == m.image else m.COMPRESSED)
        self.infos, self.make = peer.advertise("/camera/camera_info", m.INFO), make
        self.lag_s = 0
        self.stamps = (time.time_ns() - int(self.lag_s * 1e9) for _ in itertools.count())

    def connect(self):
        self.images.wait_for_subscriber()
        self.infos.wait_for_subscriber()
        time.sleep(0.3)
        return self

    def send(self, frames, before_each=lambda: None):
        sent = []
        for frame, stamp in zip(frames, self.stamps):
            before_each()
            self.infos.send(m.camera_info(frame, stamp))
            self.images.send(self.make(frame, stamp))
            sent.append(stamp)
            time.sleep(0.04)
        return sent


if __name__ == "__main__":
    # A subscriber in a process of its own, for a test to freeze.
    peer = Peer(int(sys.argv[1]))
    masks = peer.subscribe("/roadseg/mask", IMAGE)
    masks.wait()
    print("subscribed", flush=True)
    time.sleep(600)
