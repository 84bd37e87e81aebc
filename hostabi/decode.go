package hostabi

import "github.com/tinylib/msgp/msgp"

// DecodeBatch decodes a Batch one event at a time, so that a damaged event costs
// only itself. A damaged Reply whose ID can be read becomes an error reply, and
// such a Request an empty one, which the engine refuses: nothing waits for ever.
// Skipping an event first proves that its lengths are real before any is allocated.
func DecodeBatch(data []byte) (batch Batch) {
	batch.Now, _, _ = msgp.ReadInt64Bytes(msgp.Locate("now", data))
	count, rest, err := msgp.ReadArrayHeaderBytes(msgp.Locate("events", data))
	for ; err == nil && count > 0; count-- {
		raw := rest
		if rest, err = msgp.Skip(raw); err != nil {
			break
		}
		var event Event
		if _, damage := event.UnmarshalMsg(raw); damage != nil {
			event = Event{}
			if id := idOf("reply", raw); id != 0 {
				event.Reply = &Reply{ID: id, Error: "the host sent a damaged reply: " + damage.Error()}
			} else if id := idOf("request", raw); id != 0 {
				event.Request = &Request{ID: id}
			}
		}
		batch.Events = append(batch.Events, event)
	}
	return batch
}

func idOf(kind string, event []byte) int {
	id, _, _ := msgp.ReadIntBytes(msgp.Locate("id", msgp.Locate(kind, event)))
	return id
}
