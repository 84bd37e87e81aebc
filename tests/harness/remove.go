package harness

// remove deletes a child's session, and reports whether it was there.
func (w *World) remove(session string) (found bool) {
	for _, c := range w.Children {
		if c.Session == session && !c.Deleted {
			c.Deleted, found = true, true
		}
	}
	return found
}
