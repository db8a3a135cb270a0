goal: >-
  Profiles on CPython show threads queueing on the event bus's lock. Publishing is constant and
  subscribing is rare, so take the lock off the publishing path. Topics are strings.
criteria:
  - id: unlocked
    text: Publishing takes no lock.
  - id: order
    text: A publish calls the handlers subscribed when it began, in order of subscription.
  - id: changes
    text: Subscribing and cancelling stay safe from any thread, and from inside a handler.
