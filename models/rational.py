"""Anderson's rational analysis: the log odds of need, from history and from context."""

import actr_tags as at

history = at.BaseLevel(decay=0.5, offset=1)
context = at.Spreading(at.PMI(smoothing=10), fan=1)

model = at.Retrieve(history + 2 * context)
