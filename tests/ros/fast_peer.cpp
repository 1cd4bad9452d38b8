// A Fast DDS participant, set up as rmw_fastrtps sets one up, that passes CDR bytes through.
// Usage: fast_peer DOMAIN default|whitelist|unicast. The last two are Humble's and Jazzy's ways to keep to localhost.
// Each line in is `subscribe|advertise TOPIC TYPE reliable|best_effort|latched` or `send|call TOPIC REPLY_TOPIC SIZE`.
// Each line out is `TOPIC SIZE`. That many bytes follow a size.
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastdds/rtps/transport/shared_mem/SharedMemTransportDescriptor.h>
#include <fastrtps/utils/IPLocator.h>

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <iostream>
#include <thread>

using namespace eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;
using std::string;

struct Bytes : TopicDataType {
  explicit Bytes(const string& name) { setName(name.c_str()), m_typeSize = 64, m_isGetKeyDefined = false; }
  bool serialize(void* data, rtps::SerializedPayload_t* payload) override {
    payload->length = static_cast<string*>(data)->copy(reinterpret_cast<char*>(payload->data), payload->max_size);
    payload->encapsulation = CDR_LE;
    return true;
  }
  bool deserialize(rtps::SerializedPayload_t* payload, void* data) override {
    static_cast<string*>(data)->assign(reinterpret_cast<char*>(payload->data), payload->length);
    return true;
  }
  std::function<uint32_t()> getSerializedSizeProvider(void* data) override {
    return [data] { return static_cast<string*>(data)->size(); };
  }
  void* createData() override { return new string; }
  void deleteData(void* data) override { delete static_cast<string*>(data); }
  bool getKey(void*, rtps::InstanceHandle_t*, bool) override { return false; }
};

struct Printer : DataReaderListener {
  std::mutex mutex;
  std::map<string, rtps::SampleIdentity> awaited;
  void on_data_available(DataReader* reader) override {
    string topic = reader->get_topicdescription()->get_name(), data;
    for (SampleInfo info; reader->take_next_sample(&data, &info) == ReturnCode_t::RETCODE_OK;) {
      std::lock_guard lock(mutex);
      // A client ignores a reply that does not name it and its request.
      if (!info.valid_data || (topic.find("rr/") == 0 && info.related_sample_identity != awaited[topic])) continue;
      std::cout << topic << ' ' << data.size() << '\n' << data << std::flush;
    }
  }
};

template <class Qos>
Qos endpoint(Qos qos, const string& kind) {
  qos.reliability().kind = kind == "best_effort" ? BEST_EFFORT_RELIABILITY_QOS : RELIABLE_RELIABILITY_QOS;
  qos.durability().kind = kind == "latched" ? TRANSIENT_LOCAL_DURABILITY_QOS : VOLATILE_DURABILITY_QOS;
  qos.history().depth = 10;
  qos.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
  qos.data_sharing().off();
  return qos;
}

DomainParticipantQos network(DomainParticipantQos qos, const string& kind) {
  auto& builtin = qos.wire_protocol().builtin;
  builtin.readerHistoryMemoryPolicy = builtin.writerHistoryMemoryPolicy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
  if (kind == "default") return qos;
  auto udp = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
  qos.transport().use_builtin_transports = false;
  qos.transport().user_transports = {std::make_shared<eprosima::fastdds::rtps::SharedMemTransportDescriptor>(), udp};
  if (kind == "whitelist") udp->interfaceWhiteList = {"127.0.0.1"};
  if (kind == "unicast") {
    rtps::Locator_t any, localhost;
    rtps::IPLocator::setIPv4(localhost, "127.0.0.1");
    builtin.metatrafficUnicastLocatorList.push_back(any);
    builtin.initialPeersList.push_back(localhost);
    udp->maxInitialPeersRange = 32;
  }
  return qos;
}

int main(int, char** arguments) {
  auto* factory = DomainParticipantFactory::get_instance();
  factory->load_profiles();
  auto qos = network(factory->get_default_participant_qos(), arguments[2]);
  auto* participant = factory->create_participant(std::stoi(arguments[1]), qos);
  auto* publisher = participant->create_publisher(PUBLISHER_QOS_DEFAULT);
  auto* subscriber = participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT);
  Printer printer;
  std::cin.tie(nullptr);
  for (string verb, name, other, last; std::cin >> verb >> name >> other >> last && std::cin.ignore();) {
    if (verb == "subscribe" || verb == "advertise") {
      if (participant->find_type(other).empty()) participant->register_type(TypeSupport(new Bytes(other)));
      auto* topic = participant->create_topic(name, other, TOPIC_QOS_DEFAULT);
      if (verb == "subscribe") subscriber->create_datareader(topic, endpoint(DATAREADER_QOS_DEFAULT, last), &printer);
      if (verb == "advertise") publisher->create_datawriter(topic, endpoint(DATAWRITER_QOS_DEFAULT, last));
      continue;
    }
    string data(std::stoul(last), 0);
    std::cin.read(data.data(), data.size());
    auto* writer = publisher->lookup_datawriter(name);
    rtps::WriteParams params;
    if (verb == "call") {
      auto* reader = subscriber->lookup_datareader(other);
      PublicationMatchedStatus asks;
      SubscriptionMatchedStatus answers;
      // As wait_for_service does, it asks as soon as its own side has matched.
      while (!asks.current_count || !answers.current_count) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        writer->get_publication_matched_status(asks), reader->get_subscription_matched_status(answers);
      }
      params.related_sample_identity().writer_guid(reader->guid());
      std::lock_guard lock(printer.mutex);
      auto& awaited = printer.awaited[other];
      if (awaited.writer_guid() != reader->guid()) awaited.writer_guid(reader->guid()).sequence_number({0, 0});
      ++awaited.sequence_number();
    }
    writer->write(&data, params);
  }
  participant->delete_contained_entities();
  factory->delete_participant(participant);
}
