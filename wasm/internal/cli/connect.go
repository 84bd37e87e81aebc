package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/tidwall/jsonc"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/engine/terminal"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// opencode's variables.
const (
	passwordVariable   = "OPENCODE_PASSWORD"
	v1PasswordVariable = "OPENCODE_SERVER_PASSWORD"
	userVariable       = "OPENCODE_SERVER_USERNAME"
	configVariable     = "OPENCODE_CONFIG_CONTENT"
	defaultUser        = "opencode"
)

// connection says how to reach opencode.
func (c *Command) connection(r *runRequest) (*hostabi.Connect, error) {
	title := "weft run " + text.Line(cmp.Or(r.file, "--resume "+r.job.Resume), text.NameWidth)
	to := &hostabi.Connect{Directory: c.term.Directory, Title: title, User: defaultUser}
	if r.server != "" {
		return to, c.attachTo(to, r)
	}
	return to, c.ownServer(to, r)
}

func (c *Command) attachTo(to *hostabi.Connect, r *runRequest) error {
	address, err := url.Parse(strings.TrimSpace(r.server))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return misuse("--server must be a URL such as http://127.0.0.1:4096")
	}
	env := c.boot.Env
	password, _ := address.User.Password()
	to.User, to.Password = cmp.Or(address.User.Username(), env[userVariable], defaultUser), cmp.Or(password, env[passwordVariable], env[v1PasswordVariable])
	to.URL = address.Scheme + "://" + address.Host + strings.TrimRight(address.EscapedPath(), "/")
	r.server = to.URL // which is shown, and so has no password
	return nil
}

func (c *Command) ownServer(to *hostabi.Connect, r *runRequest) error {
	program := cmp.Or(r.opencode, "opencode")
	if strings.ContainsAny(program, `/\`) {
		program = c.resolve(program)
	}
	config, err := withPlugin(c.boot.Env[configVariable], disk.Join(c.term.Dist, "unlisted"))
	if err != nil {
		return fmt.Errorf("the variable %s is not a JSON object, so Weft cannot be added to it: %w", configVariable, err)
	}
	mark := c.secret("mark")
	to.Argv, to.Password, to.Mark = []string{program, "serve", "--hostname", "127.0.0.1", "--port", "0"}, c.secret("password"), terminal.PrivateVariable+"="+mark
	to.Env = map[string]string{
		configVariable: config, passwordVariable: to.Password, v1PasswordVariable: to.Password, userVariable: to.User,
		terminal.PrivateVariable: mark, "PWD": c.term.Directory,
	}
	// In a hook, an isolated agent's `git add` would otherwise write into the commit that the user is making.
	maps.Copy(to.Env, git.Unpinned())
	if dir := r.job.DataDir; dir != "" {
		to.Env[options.Prefix+"DATA_DIR"] = dir
	}
	return nil
}

func (c *Command) secret(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + " " + c.boot.Seed))
	return hex.EncodeToString(sum[:16])
}

// withPlugin adds a plugin to the end of a configuration. To ask opencode for its version would take
// up to a second, so it is named in the list of each: v1 ignores v2's, and v2 loads a folder once.
func withPlugin(content, folder string) (string, error) {
	config := map[string]json.RawMessage{}
	if err := json.Unmarshal(jsonc.ToJSON([]byte(cmp.Or(strings.TrimSpace(content), "{}"))), &config); err != nil {
		return "", err
	} else if config == nil {
		return "", fmt.Errorf("it is %s", content)
	}
	for _, key := range []string{"plugin", "plugins"} {
		var list []json.RawMessage
		if given := config[key]; given != nil {
			if err := json.Unmarshal(given, &list); err != nil {
				return "", err
			}
		}
		config[key] = store.Encode(append(list, store.Encode(folder)))
	}
	return store.JSON(config), nil
}

// unreachable words the failure of a Connect.
func (r *runRequest) unreachable(reply hostabi.Reply) error {
	switch {
	case reply.Missing && r.opencode != "":
		return fmt.Errorf("there is no opencode at %s", r.opencode)
	case reply.Missing:
		return errors.New("opencode is not on the PATH; install it (https://opencode.ai), or name it with --opencode")
	case r.server != "" && strings.HasPrefix(reply.Error, "HTTP 401"):
		return fmt.Errorf("the server at %s refused the password; give it in %s", r.server, passwordVariable)
	case r.server != "":
		return fmt.Errorf("cannot use the server at %s: %s", r.server, inOneLine(reply.Error))
	}
	return fmt.Errorf("opencode could not start: %s", inOneLine(reply.Error))
}

// inOneLine is for what opencode has printed or answered.
func inOneLine(s string) string {
	return text.Line(strings.Replace(view.Uncoloured(strings.TrimSpace(s)), "\n", ": ", 1), 1000)
}
