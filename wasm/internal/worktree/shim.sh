# Weft puts this first on the PATH of an isolated agent. It runs git, and records what a
# command that moves or discards work did to the files. The variables above are set by Weft.

rest=
set -f
IFS=:
for folder in $PATH; do
	[ "$folder" = "$evidence/bin" ] || rest=${rest:+$rest:}$folder
done
unset IFS
PATH=$rest

# The verb is the first word that is none of git's own options.
options=0 valued= verb=
for word do
	if [ -n "$valued" ]; then
		valued=
	else
		case $word in
		-C | -c | --git-dir | --work-tree | --namespace | --config-env | --attr-source) valued=yes ;;
		-*) ;;
		*) verb=$word; break ;;
		esac
	fi
	options=$((options + 1))
done

untraced() { unset GIT_TRACE GIT_TRACE_SETUP; }

# ask QUESTION ARGUMENT...: runs another verb with the caller's options.
ask() (
	untraced
	question=$1 count=0
	shift
	for word do
		shift
		count=$((count + 1))
		[ "$count" -gt "$options" ] || set -- "$@" "$word"
	done
	git "$@" $question 2>/dev/null </dev/null
)

refuse() {
	echo "refused $verb" >>"$evidence/moves"
	echo "weft: $1" >&2
	exit 1
}

case " $harmless init clone " in *" ${verb:-help} "*) untraced; exec git "$@" ;; esac

words=$*
case " $movers add commit " in *" $verb "*) ;; *)
	expansion=$(ask "config alias.$verb" "$@")
	case $expansion in "" | !*) ;; *) verb=${expansion%% *} words="$expansion $words" ;; esac
	case " $harmless " in *" $verb "*) untraced; exec git "$@" ;; esac
	;;
esac

aimed=$(ask "rev-parse --absolute-git-dir" "$@")
top=$(ask "rev-parse --show-toplevel" "$@")
case $top/ in
"$root"/*) ;;
"$users_root"/*) aimed=$users_git_dir ;;
esac
if [ "$aimed" = "$users_git_dir" ]; then
	case $verb in branch | config | remote | tag | reflog | worktree) exec git "$@" ;; esac
	refuse "this agent is isolated, and may not run git $verb in the user's working tree. Work in $root."
elif [ "$aimed" != "$git_dir" ]; then
	case $verb:$aimed/ in "stash:$common_dir"/*) refuse "that stash is the user's. Use git stash in $root." ;; esac
	untraced
	exec git "$@"
fi

case $verb in
apply) case " $words " in *" -R "* | *" --reverse "*) ;; *) exec git "$@" ;; esac ;;
stash) case " $words " in *" stash branch "*) refuse "git stash branch does not work here. Use git switch -c, then git stash pop." ;; esac ;;
*) case " $movers " in *" $verb "*) ;; *) exec git "$@" ;; esac ;;
esac

# files prints the tree of the worktree's files.
files() (
	cd "$root" || exit
	unset GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS
	export GIT_DIR="$git_dir" GIT_WORK_TREE="$root" GIT_INDEX_FILE="$evidence/index-$$"
	cp -p "$evidence/index" "$GIT_INDEX_FILE" && add_all && write_tree
	rm -f "$GIT_INDEX_FILE"
) 2>/dev/null </dev/null

echo "begin" >>"$evidence/moves" || exit
untraced
before=$(files)
if [ "$verb" = stash ]; then
	# The stash is one ref for all worktrees, so this one gets a git folder of its own.
	git --git-dir="$git_dir" rev-parse HEAD >"$evidence/stash/HEAD.$$" && mv "$evidence/stash/HEAD.$$" "$evidence/stash/HEAD" || exit
	case " $words " in *" --git-dir"*) refuse "git stash cannot take --git-dir here." ;; esac
	GIT_DIR=$evidence/stash GIT_WORK_TREE=$root GIT_INDEX_FILE=${GIT_INDEX_FILE:-$git_dir/index} GIT_OBJECT_DIRECTORY=$common_dir/objects git "$@"
else
	git "$@"
fi
status=$?
echo "move $verb $before $(files) $(git --git-dir="$git_dir" rev-parse HEAD 2>/dev/null)" >>"$evidence/moves"
exit $status
