package furnish

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// addSubmodules checks out those of the repository at prefix that the user has checked out, and the repositories that merely lie inside it.
func (j *job) addSubmodules(prefix string, x index) error {
	for _, sub := range x.submodules {
		folder := prefix + sub.path
		if !j.direct(folder) {
			continue
		}
		if err := j.empty(folder); err != nil {
			return err
		}
		if !j.checkedOut(folder) {
			continue
		}
		j.touched = true
		found, inner, err := j.checkOut(folder, sub.commit)
		if err == nil {
			j.plan(folder+"/", found, inner)
			err = j.addSubmodules(folder+"/", inner)
		} else {
			j.Warn(fmt.Sprintf("The submodule %s is empty in worktrees: %v", text.Line(folder, 200), err))
			err = j.empty(folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkedOut reports whether the user has a repository there. Another worktree of the project itself is no part of it.
func (j *job) checkedOut(folder string) bool {
	tie := j.root + "/" + folder + "/.git"
	data, _ := j.disk.Read(tie, maxListed) // it may be a folder
	gitDir := disk.Resolve(path.Dir(tie), strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")))
	return j.disk.Exists(tie) && j.disk.Exists(j.at(folder)) && path.Dir(gitDir) != j.Worktree.Main().CommonDir+"/worktrees"
}

// empty leaves a submodule as git checks it out.
func (j *job) empty(folder string) error {
	names, err := j.disk.List(j.at(folder))
	if len(names) == 0 {
		return err
	}
	if _, err := j.Mirror(hostabi.Mirror{Pairs: []hostabi.MirrorPair{{To: j.at(folder)}}}); err != nil {
		return err
	}
	return j.disk.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: j.at(folder), Shared: true})
}

// checkOut makes a repository that borrows the objects of the user's, and so needs no network and leaves no trace in theirs.
// It is detached at commit, with the user's uncommitted work if they stand there too.
func (j *job) checkOut(folder, commit string) (found *survey, x index, err error) {
	repo := j.source.Repo
	users, err := repo.Open(j.root + "/" + folder)
	if err != nil {
		return nil, x, err
	} else if users.Prefix != "" {
		return nil, x, fmt.Errorf("git finds no repository in %s", j.root+"/"+folder)
	}
	files, err := filesAt(users, commit)
	if err != nil {
		return nil, x, err
	}
	own := repo.At(j.at(folder), j.at(folder)+"/.git", "")
	if err := clone(repo, users, own); err != nil {
		return nil, x, err
	}
	out, err := own.Run(git.Command{Args: []string{"read-tree", "-u", "--reset", files}, Config: []string{"lfs.storage=" + users.CommonDir + "/lfs"}})
	err = cmp.Or(err, git.FilterFailure(out.Stderr))
	if err == nil {
		x, err = readIndex(own, "")
	}
	for _, args := range [][]string{{"update-ref", "--no-deref", "HEAD", commit}, {"read-tree", "--reset", commit}} {
		if err == nil {
			_, err = own.Git(args...)
		}
	}
	if err == nil {
		found, err = j.source.look(users, named{})
	}
	return found, x, err
}

func filesAt(users *git.Checkout, commit string) (tree string, err error) {
	head, err := users.Head()
	if err != nil || head.Commit != commit {
		return commit, err
	}
	now, err := users.Snapshot()
	return now.Tree, err
}

func clone(repo *git.Repo, users, own *git.Checkout) error {
	args := []string{"clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", users.CommonDir, "."}
	noHooks := "core.hooksPath=" + users.GitDir + "/HEAD/no-hooks"
	if _, err := repo.At(own.Root, "", "").Run(git.Command{Args: args, Config: []string{noHooks, "protocol.file.allow=always"}}); err != nil {
		return err
	}
	// A push must go where the user's would, and not into their repository.
	url, err := users.Run(git.Command{Args: []string{"config", "remote.origin.url"}, Soft: 1})
	if err == nil && url.Line() == "" {
		_, err = own.Git("config", "--remove-section", "remote.origin")
	} else if err == nil {
		_, err = own.Git("config", "--", "remote.origin.url", url.Line())
	}
	if excluded := users.CommonDir + "/info/exclude"; err == nil && own.Disk.Exists(excluded) {
		err = cmp.Or(own.Disk.Mkdir(own.GitDir+"/info"), own.Disk.Copy(excluded, own.GitDir+"/info/exclude", false))
	}
	return err
}
