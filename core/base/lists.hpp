// Lists that are made of other containers.
#pragma once

#include <functional>
#include <tuple>
#include <vector>

namespace gpuqual {

// What `convert` makes of each item. It is a member of the item, a function of the item, or a
// function of a map's key and value.
template <class Result, class Items, class Convert>
std::vector<Result> list_of(const Items& items, const Convert& convert) {
  std::vector<Result> results;
  results.reserve(std::size(items));
  for (const auto& item : items) {
    if constexpr (std::invocable<Convert, decltype(item)>) {
      results.emplace_back(std::invoke(convert, item));
    } else {
      results.emplace_back(std::apply(convert, item));
    }
  }
  return results;
}

template <class Map>
std::vector<typename Map::mapped_type> values_of(const Map& map) {
  return list_of<typename Map::mapped_type>(map, &Map::value_type::second);
}

}  // namespace gpuqual
