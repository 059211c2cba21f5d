#include "runtime/host/events/Observer.h"

using namespace cudasan;

std::vector<std::unique_ptr<Observer>>
ObserverFactory::createAll(const ObserverServices &Services) {
  std::vector<std::unique_ptr<Observer>> Created;
  for (const ObserverFactory *Each = First; Each; Each = Each->Next)
    Created.push_back(Each->Create(Services));
  return Created;
}
