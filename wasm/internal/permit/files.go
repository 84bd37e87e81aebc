package permit

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const externalAction = "external_directory"

// ToRead decides whether a session may read a file, as opencode's read tool would,
// and gives the file with its links resolved. Folders in trusted count as part of
// the project. The error is a denial.
func (s Session) ToRead(asWritten string, trusted ...string) (file string, asks []Need, err error) {
	return s.toUse("read", asWritten, trusted)
}

// ToWrite decides the same as opencode's write tool would.
func (s Session) ToWrite(asWritten string) (file string, asks []Need, err error) {
	return s.toUse("edit", asWritten, nil)
}

func (s Session) toUse(action, asWritten string, trusted []string) (string, []Need, error) {
	written := s.Resolve(asWritten)
	file := s.Disk.Follow(written)
	var v verdicts
	if !s.inside(file) && !slices.ContainsFunc(trusted, func(dir string) bool { return disk.Within(s.Disk.Follow(dir), file) }) {
		v.judge(s.Rules, externalAction, disk.Join(file, "../*"))
	}
	spellings := []string{s.resource(written), file}
	if s.inside(file) {
		spellings = append(spellings, relative(s.Project, file))
	}
	v.judge(s.Rules, action, s.resource(file), spellings...)
	asks, err := v.result()
	return file, asks, err
}

// ToSearch decides whether a session may list the files below a folder that match a pattern, as opencode's
// glob tool would, and gives the folder with its links resolved.
func (s Session) ToSearch(asWritten, pattern string) (folder string, asks []Need, err error) {
	folder = s.Disk.Follow(s.Resolve(asWritten))
	var v verdicts
	if !s.inside(folder) {
		v.judge(s.Rules, externalAction, disk.Join(folder, "*"))
	}
	v.judge(s.Rules, "glob", pattern)
	asks, err = v.result()
	return folder, asks, err
}

// Hides reports whether a rule denies reading a file, whose folder has its links resolved.
func (s Session) Hides(file string) bool {
	var v verdicts
	v.judge(s.Rules, "read", s.resource(file), file, relative(s.Project, file))
	return v.denied != nil
}

// MayRead reports whether a session may read a file of its project unasked. A link stands for itself.
func (s Session) MayRead(file string) bool {
	var v verdicts
	if !s.inside(file) {
		v.judge(s.Rules, externalAction, disk.Join(file, "../*"))
	}
	v.judge(s.Rules, "read", s.resource(file), file, relative(s.Project, file))
	return v.denied == nil && len(v.asks) == 0
}

func (s Session) inside(file string) bool {
	// Outside git, opencode gives the file system's root as the project.
	return disk.Within(s.Directory, file) || !isRoot(s.Project) && disk.Within(s.Project, file)
}

// resource is what opencode's read and edit rules see of a file.
func (s Session) resource(file string) string {
	switch {
	case s.Dialect.readsFromProject:
		return relative(s.Project, file)
	case s.inside(file):
		return relative(s.Directory, file)
	}
	return file
}

func isRoot(dir string) bool { return !strings.Contains(strings.TrimSuffix(dir, "/"), "/") }

// relative gives the way from a folder to a file, or the file itself on another drive.
func relative(dir, file string) string {
	for up := ""; ; up, dir = up+"../", disk.Join(dir, "..") {
		if rest, ok := strings.CutPrefix(file, strings.TrimSuffix(dir, "/")+"/"); ok {
			return up + rest
		} else if isRoot(dir) {
			return file
		}
	}
}

var windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|com\d|lpt\d):?$`)

// CheckPath refuses a script's path if it is Unsafe.
func CheckPath(asWritten string) error {
	if kind := Unsafe(asWritten); kind != "" {
		return fmt.Errorf("%s is %s; a script must be an ordinary local file", text.Line(asWritten, 200), kind)
	}
	return nil
}

// Unsafe says what a path is if it is unsafe even to look at, or gives "": Windows
// sends the user's credentials to the host of a share, and a device can block forever.
func Unsafe(asWritten string) (kind string) {
	slashed := strings.ReplaceAll(strings.TrimSpace(asWritten), `\`, "/")
	clean := path.Clean(slashed)
	switch {
	case strings.ContainsRune(slashed, 0):
		kind = "a path with a NUL character"
	case strings.HasPrefix(slashed, "//"), strings.HasPrefix(slashed, "/??/"):
		kind = "a network (UNC) or device path"
	case windowsDevice.MatchString(path.Base(clean)), disk.Within("/dev", clean) && !disk.Within("/dev/shm", clean):
		kind = "a device path"
	}
	return kind
}
