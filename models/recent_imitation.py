"""No new mechanism: imitation that fades, as a base level over the resource's own past."""

import actr_tags as at

own = at.softmax(at.BaseLevel(offset=1))
seen = at.softmax(at.BaseLevel(of="resource", clock="events"))

model = at.log(at.Mix(own, seen, beta=0.5))
