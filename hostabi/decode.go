package hostabi

import "github.com/tinylib/msgp/msgp"

// DecodeBatch decodes a Batch one event at a time, so that a damaged event costs
// only itself. A damaged Reply whose ID can be read becomes an error reply, and
// such a Request an empty one, which the engine refuses: nothing waits for ever.
// Skipping an event first proves that its lengths are real before any is allocated.
func DecodeBatch(data []byte) (batch Batch) {
	fields, rest, err := msgp.ReadMapHeaderBytes(data)
	for ; err == nil && fields > 0; fields-- {
		var key []byte
		if key, rest, err = msgp.ReadMapKeyZC(rest); err != nil {
			break
		}
		switch string(key) {
		case "now":
			batch.Now, rest, err = msgp.ReadInt64Bytes(rest)
		case "asleepMs":
			batch.AsleepMs, rest, err = msgp.ReadInt64Bytes(rest)
		case "events":
			batch.Events, rest, err = decodeEvents(rest)
		default:
			rest, err = msgp.Skip(rest)
		}
	}
	return batch
}

func decodeEvents(data []byte) (events []Event, rest []byte, err error) {
	count, rest, err := msgp.ReadArrayHeaderBytes(data)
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
		events = append(events, event)
	}
	return events, rest, err
}

func idOf(kind string, event []byte) int {
	id, _, _ := msgp.ReadIntBytes(msgp.Locate("id", msgp.Locate(kind, event)))
	return id
}
