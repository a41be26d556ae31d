#pragma once

#include <functional>
#include <list>

#include "src/job/values.hpp"

namespace teralimb::job {

/// In a simulation, the values that a job would hold if no checkpoint ever took them off its hands.
class SimulatedValues {
 public:
  void keep(const Name& name, const Value& value) {
    drop(name);
    entries_.push_back({name, value, ++last_mark_});
  }
  void drop(const Name& name) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.name == name; });
  }
  Value memo(const Name& name, const std::function<Value()>& compute) {
    const Values::Mark mark = last_mark_;
    Value value = compute();
    std::erase_if(entries_, [&](const Entry& entry) { return entry.mark > mark; });
    keep(name, value);
    return value;
  }

 private:
  struct Entry {
    Name name;
    Value value;
    Values::Mark mark;
  };

  std::list<Entry> entries_;
  Values::Mark last_mark_ = 0;
};

}  // namespace teralimb::job
