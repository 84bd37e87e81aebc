package hostabi

// Mirror makes paths hold what others hold, without keeping the engine waiting. A file keeps its mode and
// its time of modification, and is a clone where the disk can make one, but never a hard link. A folder is
// at least its owner's to read and write. Whatever else is at or below To goes, and no link there is followed.
// Sockets, pipes and devices are left out.
type Mirror struct {
	Pairs []MirrorPair `msg:"pairs"`
	// Skip are paths below a To that are left as they are.
	Skip []string `msg:"skip,omitempty"`
	// Since is a time, by the disk's clock, at which an earlier Mirror of the same files had ended.
	// A file that neither side has touched since need not be copied again.
	Since int64 `msg:"since,omitempty"`
	// Report is a regular expression, in the syntax that Go and JavaScript share. See MirrorResult.Copied.
	Report string `msg:"report,omitempty"`
	Cancel int    `msg:"cancel,omitempty"` // if set, only have the Mirror effect with this ID end soon, with an error
}

// MirrorPair is an original and its copy. The folder above To exists. Without From, To is removed.
type MirrorPair struct {
	From string `msg:"from"`
	To   string `msg:"to"`
}

// MirrorResult is a Mirror that is done. Its lists are in any order.
type MirrorResult struct {
	// Links are the symbolic links that were not copied, since their text could lead out of the pair that holds
	// them: it is absolute, climbs above that From, or has ".." after a name. Nothing is at their To.
	Links []MirrorPair `msg:"links,omitempty"`
	// Copied are the new files whose path matches Report.
	Copied []string `msg:"copied,omitempty"`
	// Unread are the originals that this user may not read.
	Unread []string `msg:"unread,omitempty"`
}
