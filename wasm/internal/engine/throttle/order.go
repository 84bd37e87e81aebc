package throttle

import "container/heap"

// earlier is the ticket that starts first: that of the later pipeline stage, and then the older. Either may be nil.
func earlier(a, b *Ticket) *Ticket {
	if a == nil || b != nil && (b.stage > a.stage || b.stage == a.stage && b.number < a.number) {
		return b
	}
	return a
}

// line is a heap of tickets in that order. One that is no longer queued stays until it comes to the top.
type line []*Ticket

func (l line) Len() int           { return len(l) }
func (l line) Less(i, j int) bool { return earlier(l[j], l[i]) != l[j] }
func (l line) Swap(i, j int)      { l[i], l[j] = l[j], l[i] }
func (l *line) Push(t any)        { *l = append(*l, t.(*Ticket)) }

func (l *line) Pop() any {
	last := len(*l) - 1
	t := (*l)[last]
	(*l)[last], *l = nil, (*l)[:last]
	return t
}

// next is the lane's first queued ticket, if it has one.
func (l *lane) next() *Ticket {
	for len(l.queue) > 0 && l.queue[0].state != queued {
		heap.Pop(&l.queue)
	}
	if len(l.queue) == 0 {
		return nil
	}
	return l.queue[0]
}
