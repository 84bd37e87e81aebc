package git

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNothingCrowdsSourceOutOfADiff(t *testing.T) {
	const limit = 20_000
	for name, c := range map[string]struct {
		change string
		want   []Cut
	}{
		"a lockfile":   {`mkdir a; seq 9000 >a/package-lock.json`, []Cut{{"a/package-lock.json", 9000, 0, true, true}}},
		"a huge file":  {`seq 900000 >a.csv`, []Cut{{"a.csv", 900000, 0, false, true}}},
		"a huge line":  {`seq 900000 | tr -d '\n' >a.js`, []Cut{{"a.js", 1, 0, false, false}}},
		"minified":     {`seq 9000 | tr -d '\n' >a.js`, []Cut{{"a.js", 1, 0, true, false}}},
		"an attribute": {`echo 'a.pb linguist-generated' >.git/info/attributes; seq 2000 >a.pb; seq 3000 >y.go`, []Cut{{"a.pb", 2000, 0, true, true}}},
		"and its denial": {
			`echo 'a.lock -linguist-generated' >.git/info/attributes; seq 3000 >a.lock; seq 2000 >Cargo.lock`, []Cut{{"Cargo.lock", 2000, 0, true, true}},
		},
		"large source, before a small lockfile": {`seq 9000 >y.go; seq 50 >go.sum`, []Cut{{"y.go", 9000, 0, false, true}, {"go.sum", 50, 0, true, false}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, committed+`; seq 500000 >long.txt; echo x >link`)
			base := r.snapshot()
			r.sh(c.change + `; echo source >z.go; echo odd >'z "q" é*	b'; mv a.txt 'z moved'; rm link; ln -s z.go link; echo end >>long.txt`)
			diff, cut := r.diff(base, limit)
			for _, want := range []string{"\n+source\n", "\n+odd\n", "\nrename to z moved\n", "\n-x\n", "\n+z.go\n", "\n 500000\n+end\n"} {
				if !strings.Contains(diff, want) {
					t.Errorf("the diff lacks %q", want)
				}
			}
			if !slices.Equal(cut, c.want) || len(diff) > limit || !strings.HasSuffix(diff, "\n") {
				t.Errorf("%d bytes, and cut: %+v", len(diff), cut)
			}
		})
	}
}

func TestADiffShowsOrNamesEveryFileButTheHidden(t *testing.T) {
	r := newRig(t, committed)
	base := r.snapshot()
	r.sh(`for i in $(seq 500); do seq $i >f$i; done; echo token >secret`)
	var diff string
	var cut []Cut
	var err error
	r.await(func() {
		diff, cut, err = r.Diff(base, 10_000, func(file string) bool { return strings.HasSuffix(file, "/secret") })
	})
	if err != nil || strings.Contains(fmt.Sprint(diff, cut), "secret") || len(diff) < 9000 {
		t.Fatal(err, diff, cut)
	}
	for i := 1; i <= 500; i++ {
		name := fmt.Sprint("f", i)
		_, patch, _ := strings.Cut(diff, "+++ b/"+name+"\n")
		patch, _, _ = strings.Cut(patch, patchHeader)
		shown := strings.HasSuffix(patch, fmt.Sprintf("\n+%d\n", i))
		if named := slices.ContainsFunc(cut, func(c Cut) bool { return c.Path == name }); shown == named {
			t.Errorf("%s is shown whole: %t, and named: %t", name, shown, named)
		}
	}
}
