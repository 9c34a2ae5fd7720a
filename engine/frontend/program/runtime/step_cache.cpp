#include "engine/frontend/program/runtime/step_cache.h"

#include <algorithm>
#include <ranges>

namespace blascope::program {
namespace {

bool dependsOnContents(const capture::BufferAccess& access) { return access.isRead || !access.isOverwritten; }

bool isApplicable(const StepCache::Entry& entry) {
  return std::ranges::all_of(std::views::zip(entry.effects, entry.accesses), [](const auto& pair) {
    const auto& [effect, access] = pair;
    return effect.allocation->bytes && (!dependsOnContents(access) || effect.allocation->snapshot == access.before);
  });
}

}  // namespace

const StepCache::Entry* StepCache::findEntry(const std::string& key) const {
  const auto entries = entries_.find(key);
  if (entries == entries_.end()) return nullptr;
  const auto entry = std::ranges::find_if(entries->second, isApplicable);
  return entry == entries->second.end() ? nullptr : &*entry;
}

void StepCache::addEntry(const std::string& key, Entry entry) {
  constexpr std::size_t maxKeyCount = 128, maxEntriesPerKey = 4;
  const bool isRecorded = std::ranges::none_of(entry.accesses, [](const capture::BufferAccess& access) {
    return access.after.empty() || (access.before.empty() && dependsOnContents(access));
  });
  if (!isRecorded) return;
  if (entries_.size() >= maxKeyCount) entries_.clear();
  std::deque<Entry>& entries = entries_[key];
  entries.push_front(std::move(entry));
  if (entries.size() > maxEntriesPerKey) entries.pop_back();
}

}  // namespace blascope::program
