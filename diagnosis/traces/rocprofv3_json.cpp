// rocprofv3's JSON: for each process, its agents, its kernels' names and its records.
#include <initializer_list>
#include <unordered_map>
#include <utility>

#include "diagnosis/traces/readers.hpp"

namespace gpuqual::diagnosis {
namespace {

class Rocprofv3Process {
 public:
  Rocprofv3Process(JsonReader& json, TraceBuilder& trace, int ordinal)
      : json_(json), trace_(trace), process_(std::to_string(ordinal)) {}

  void read() {
    json_.read_object([&](std::string_view key) {
      if (key == "metadata") return read_fields({{"pid", &process_}});
      if (key == "agents") return json_.read_array([&] { read_agent(); });
      if (key == "kernel_symbols") return json_.read_array([&] { read_symbol(); });
      if (key != "buffer_records") return json_.skip_value();
      json_.read_object([&](std::string_view records) {
        if (records == "kernel_dispatch") return json_.read_array([&] { read_dispatch(); });
        if (records == "memory_copy") return json_.read_array([&] { read_copy(); });
        json_.skip_value();
      });
    });
  }

 private:
  using Fields = std::initializer_list<std::pair<std::string_view, std::string*>>;

  // From an object and its "dispatch_info". An id is a number, or {"handle": number}.
  void read_fields(Fields fields) {
    json_.read_object([&](std::string_view key) {
      const char first = json_.peek();
      if (key == "dispatch_info") return read_fields(fields);
      for (const auto& [name, value] : fields) {
        if (key != name || first == '[') continue;
        return first == '{' ? read_fields({{"handle", value}}) : json_.read_scalar(*value);
      }
      json_.skip_value();
    });
  }

  void read_agent() {
    std::string id;
    std::string node;
    read_fields({{"id", &id}, {"node_id", &node}});
    if (!node.empty()) agents_[id] = node;
  }

  void read_symbol() {
    std::string id;
    std::string mangled;
    std::string name;
    read_fields({{"kernel_id", &id}, {"kernel_name", &mangled}, {"formatted_kernel_name", &name}});
    kernel_names_[id] = name.empty() ? mangled : name;
  }

  void read_dispatch() {
    std::string start, end, agent, queue, stream, kernel;
    read_fields({{"start_timestamp", &start},
                 {"end_timestamp", &end},
                 {"agent_id", &agent},
                 {"queue_id", &queue},
                 {"stream_id", &stream},
                 {"kernel_id", &kernel}});
    const auto name = kernel_names_.find(kernel);
    const WideTime began = whole_nanoseconds("start_timestamp", start);
    trace_.add({gpu_of(agent), queue_label(process_, queue, stream), true}, began,
               whole_nanoseconds("end_timestamp", end) - began,
               name != kernel_names_.end() ? name->second : "kernel " + kernel);
  }

  void read_copy() {
    std::string start, end, from, to;
    read_fields({{"start_timestamp", &start},
                 {"end_timestamp", &end},
                 {"src_agent_id", &from},
                 {"dst_agent_id", &to}});
    const WideTime began = whole_nanoseconds("start_timestamp", start);
    trace_.add_copy_between(gpu_of(from), gpu_of(to), began,
                            whole_nanoseconds("end_timestamp", end) - began);
  }

  // Handles differ from process to process, and KFD's node numbers do not.
  const std::string& gpu_of(const std::string& agent) {
    return agents_.try_emplace(agent, agent).first->second;
  }

  JsonReader& json_;
  TraceBuilder& trace_;
  std::string process_;
  std::unordered_map<std::string, std::string> agents_;
  std::unordered_map<std::string, std::string> kernel_names_;
};

}  // namespace

void read_rocprofv3_processes(JsonReader& json, TraceBuilder& trace) {
  int ordinal = 0;
  json.read_array([&] { Rocprofv3Process(json, trace, ordinal++).read(); });
}

}  // namespace gpuqual::diagnosis
