package permit

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Need is a permission that the user has to be asked for.
type Need struct{ Action, Resource string }

// ToRead decides whether a session may read a file, as opencode's read tool
// would. Folders in trusted count as part of the project. Every path must have
// its links resolved. The error is a denial.
func ToRead(rules []hostabi.Rule, d Dialect, project, directory string, trusted []string, realPath string) (asks []Need, err error) {
	within := func(dir string) bool { return dir != "" && disk.Within(dir, realPath) }
	// Outside git, opencode gives the file system's root as the project.
	inside := within(directory) || !isRoot(project) && within(project)

	var needs []Need
	if !inside && !slices.ContainsFunc(trusted, within) {
		needs = append(needs, Need{"external_directory", disk.Join(realPath, "../*")})
	}
	switch {
	case d.readsFromProject:
		needs = append(needs, Need{"read", relative(project, realPath)})
	case inside:
		needs = append(needs, Need{"read", relative(directory, realPath)})
	default:
		needs = append(needs, Need{"read", realPath})
	}
	for _, need := range needs {
		switch Evaluate(rules, need.Action, need.Resource) {
		case hostabi.Allow:
		case hostabi.AskUser:
			asks = append(asks, need)
		default:
			return nil, fmt.Errorf("this session may not read %s: its %s permission denies %s", realPath, need.Action, need.Resource)
		}
	}
	return asks, nil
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

// CheckPath refuses a path that it is unsafe even to look at: Windows sends the
// user's credentials to the host of a share, and a device can block forever.
func CheckPath(asWritten string) error {
	slashed := strings.ReplaceAll(strings.TrimSpace(asWritten), `\`, "/")
	clean, kind := path.Clean(slashed), ""
	switch {
	case strings.ContainsRune(slashed, 0):
		kind = "a path with a NUL character"
	case strings.HasPrefix(slashed, "//"), strings.HasPrefix(slashed, "/??/"):
		kind = "a network (UNC) or device path"
	case windowsDevice.MatchString(path.Base(clean)), disk.Within("/dev", clean) && !disk.Within("/dev/shm", clean):
		kind = "a device path"
	default:
		return nil
	}
	return fmt.Errorf("%s is %s; a script must be an ordinary local file", text.Line(asWritten, 200), kind)
}
