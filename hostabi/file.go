package hostabi

// FileVerb names a file operation.
type FileVerb string

// The operations. Those that make a file or folder make it private to the user
// (0600, 0700) unless FileOp.Shared is set.
const (
	FileRead     FileVerb = "read"     // at most Length bytes from Offset of a regular file: Data, Size
	FileWrite    FileVerb = "write"    // create or truncate
	FileCreate   FileVerb = "create"   // write, but EEXIST if anything is at Path
	FileAppend   FileVerb = "append"   // create if missing
	FileRename   FileVerb = "rename"   // to To, replacing it
	FileRemove   FileVerb = "remove"   // with all that it holds; a missing path is no error
	FileMkdir    FileVerb = "mkdir"    // with its parents; an existing folder is no error
	FileSyncDir  FileVerb = "syncDir"  // make a folder's entries durable, where the platform can
	FileList     FileVerb = "list"     // Names, in any order
	FileStat     FileVerb = "stat"     // without following a link: Kind, Size, ModifiedMs, Access
	FileRealPath FileVerb = "realPath" // Text
	FileProcess  FileVerb = "process"  // Text: a stamp of when process PID started, "?" if unknown; ENOENT if it is gone

	FileCopy      FileVerb = "copy"      // a regular file to To, with its mode; EEXIST if anything is there
	FileLink      FileVerb = "link"      // give a regular file the second name To; EEXIST if anything is there
	FileSymlink   FileVerb = "symlink"   // make Path a link whose text is To; EEXIST if anything is there
	FileReadLink  FileVerb = "readLink"  // Text
	FileSetAccess FileVerb = "setAccess" // set the mode of Access, and its owner where the system lets this user
	FileRemoveDir FileVerb = "removeDir" // only if it is empty
)

// FileKind is what stands at a path.
type FileKind string

// The kinds.
const (
	KindFile  FileKind = "file"
	KindDir   FileKind = "dir"
	KindLink  FileKind = "link"
	KindOther FileKind = "other"
)

// FileOp is a synchronous call to the operating system.
type FileOp struct {
	Verb   FileVerb `msg:"verb"`
	Path   string   `msg:"path"`
	To     string   `msg:"to,omitempty"`
	Data   []byte   `msg:"data,omitempty"`
	Sync   bool     `msg:"sync,omitempty"` // the data is durable on return
	Shared bool     `msg:"shared,omitempty"`
	Offset int64    `msg:"offset,omitempty"`
	Length int64    `msg:"length,omitempty"`
	PID    int      `msg:"pid,omitempty"`
	Access *Access  `msg:"access,omitempty"`
	// KeepsTime gives a copy the time of modification that the original had before, rounded down to a second.
	KeepsTime bool `msg:"keepsTime,omitempty"`
}

// Access is a file's permission bits and owner.
type Access struct {
	Mode int `msg:"mode" json:"mode"`
	UID  int `msg:"uid" json:"uid"`
	GID  int `msg:"gid" json:"gid"`
}

// FileResult is the outcome of a FileOp.
type FileResult struct {
	Code       string   `msg:"code,omitempty"` // set on failure: ENOENT, EEXIST, ENOSPC and so on
	Error      string   `msg:"error,omitempty"`
	Data       []byte   `msg:"data,omitempty"`
	Names      []string `msg:"names,omitempty"`
	Text       string   `msg:"text,omitempty"`
	Kind       FileKind `msg:"kind,omitempty"`
	Size       int64    `msg:"size,omitempty"`
	ModifiedMs int64    `msg:"modifiedMs,omitempty"`
	Access     *Access  `msg:"access,omitempty"`
}
