package merges

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/opencode-weft/weft/tests/harness"
)

// hang has an agent run a command, of whose end nothing is heard.
func (r *rig) hang(c *harness.Child, command string) {
	input, _ := json.Marshal(map[string]string{"command": command})
	c.StartTool("shell", string(input))
	c.Admit("shell", string(input), func(func(string)) { r.sh(command) })
	r.settle()
}

// interrupt kills opencode, and starts it again after the user's commands.
func (r *rig) interrupt(user string) {
	r.kill()
	r.sh(user)
	r.start()
	r.notice()
}

func TestAStashAfterAKillIsNoWorkOfTheCommandThatWasCutOff(t *testing.T) {
	for _, user := range []string{"git stash -q", "git stash -q; edit s/^8$/also/ a.txt"} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			r, cast := newRig(t, committed), parts{"x": {"edit s/^5/five/ a.txt"}, "y": {"echo y >>a.txt"}}
			r.launch(`await parallel(["x", "y"].map((label) => () => agent(label, { label })))`)
			r.world.Sleep(10 * time.Second) // for the second to start
			r.perform(r.working("x"), cast["x"]...)
			r.finish(r.working("x"))
			r.hang(r.working("y"), cast["y"][0])
			r.interrupt(user)
			r.resume()
			r.world.Sleep(10 * time.Second)
			r.interrupt("true")
			r.again("edit s/^1$/mine/ a.txt", cast, "x y")
			r.same("a.txt", r.sh("grep '[a-z]' a.txt | grep -v also"), "mine\nfive\ny")
			r.again("edit s/^3$/more/ a.txt", cast, "")
		})
	}
}

func TestWhatWasMixedWithACommandUndoesNoOtherCall(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed), parts{"x": {"edit s/^5/five/ a.txt"}}
	r.launch(`await parallel(["x", "y"].map((label) => () => agent(label, { label })))`)
	r.world.Sleep(10 * time.Second) // for the second to start
	r.perform(r.working("x"), cast["x"]...)
	r.finish(r.working("x"))
	r.hang(r.working("y"), "echo y >>a.txt")
	r.interrupt("edit s/^five/5/ a.txt")
	r.resume()
	r.world.Sleep(10 * time.Second)
	r.sh("edit s/^3$/more/ a.txt")
	r.world.Sleep(2 * time.Second) // or the save would pass for x's
	r.play(cast)
	r.again("edit s/^1$/mine/ a.txt", cast, "y")
	r.again("true", cast, "")
}

func TestAnAgentLooksFirstWhereASaveWasMixedWithItsCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t, committed)
	r.launch(`await agent("x", { label: "x" })`)
	r.hang(r.working("x"), "echo x >>a.txt")
	r.interrupt("edit s/^1$/mine/ a.txt")
	r.again("true", nil, "x")

	r.sh("edit s/^mine$/1/ a.txt")
	r.resume()
	r.matches(r.working("x").Messages[0].Text, `changed some files\. It was cut off while it changed these, so look at them first: \["a.txt"\]`)
	r.play(nil)
	r.again("true", nil, "")
	r.again("git checkout -q a.txt", nil, "x")
}

func TestAWriteOfALaterRunIsNotTakenForThatOfACommandThatWasCutOff(t *testing.T) {
	t.Parallel()
	r, cast := newRig(t, committed), parts{"x": {"echo x >>a.txt"}}
	r.launch(`await agent("x", { label: "x" }); await agent("y", { label: "y" })`)
	r.perform(r.working("x"), cast["x"]...)
	r.finish(r.working("x"))
	r.hang(r.working("y"), "echo y >>b.txt")
	r.interrupt("true")
	r.again("true", nil, "y")
	r.again("true", nil, "")

	r.sh("git stash -q")
	r.resume()
	r.hang(r.working("x"), cast["x"][0])
	r.interrupt("true")
	r.resume()
	if r.working("x").Earlier == nil {
		t.Fatal("x starts over, although its change is there")
	}
}
