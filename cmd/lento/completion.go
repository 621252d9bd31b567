package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that lets a shell complete lento's commands and flags",
		ArgsUsage: "bash|zsh|fish",
		Description: "Put the example into ~/.bashrc or, with zsh, into ~/.zshrc. For fish, save the script as\n" +
			"~/.config/fish/completions/lento.fish.\n\nExample:\n  eval \"$(lento completion bash)\"",
		Action: action(runCompletion),
	}
}

func runCompletion(r *run) (result, error) {
	outcome, err := lento.OnHost(r.ctx, r.settings)
	if err := cmp.Or(r.needArgs(1, 1), err); err != nil {
		return result{}, err
	}
	var script string
	menus := menusOf(&cli.Command{Subcommands: r.App.Commands, Flags: r.App.Flags}, "lento")
	switch shell := r.Args().First(); shell {
	case "bash":
		script = choicesFunction(menus) + bashCompletion
	case "zsh":
		script = choicesFunction(menus) + zshCompletion
	case "fish":
		script = fishCompletion(menus)
	default:
		return result{}, usagef("there is no completion for %q: use bash, zsh or fish", shell)
	}
	return result{value: map[string]string{"script": script}, outcome: *outcome, table: func(w io.Writer) { line(w, "%s", script) }}, nil
}

// menu is what may follow the words of a command.
type menu struct {
	path            string
	commands, flags []string
	valued          []string // the spellings of the flags that take a value
	// words holds the values to offer for some of those. The others are completed by file names.
	words map[string]string
}

func menusOf(c *cli.Command, path string) []menu {
	all := []menu{{path: path, flags: []string{"--help"}, words: map[string]string{}}}
	for _, flag := range c.Flags {
		if name := "--" + flag.Names()[0]; name != "--help" && flag.(cli.VisibleFlag).IsVisible() {
			all[0].flags = append(all[0].flags, name)
		}
		if f, ok := flag.(*wordsFlag); ok && f.words != nil {
			all[0].words["--"+f.Names()[0]] = strings.Join(f.words, " ")
		}
		for _, name := range flag.Names() {
			if _, isSwitch := flag.(*cli.BoolFlag); !isSwitch {
				all[0].valued = append(all[0].valued, strings.Repeat("-", min(len(name), 2))+name)
			}
		}
	}
	if c.Name == "completion" {
		all[0].commands = strings.Split(c.ArgsUsage, "|")
	}
	for _, sub := range c.VisibleCommands() {
		if sub.Name != "help" {
			all[0].commands = append(all[0].commands, sub.Name)
			all = append(all, menusOf(sub, path+" "+sub.Name)...)
		}
	}
	return all
}

// choicesFunction serves bash and zsh. It takes the word at the cursor, the one before it, and all before it, and sets
// choices.
func choicesFunction(menus []menu) string {
	var paths, cases, values, valued []string
	for _, m := range menus {
		paths, valued = append(paths, "'"+m.path+"'"), append(valued, m.valued...)
		cases = append(cases, fmt.Sprintf("  '%s') choices='%s' flags='%s' ;;", m.path, strings.Join(m.commands, " "), strings.Join(m.flags, " ")))
		for _, flag := range slices.Sorted(maps.Keys(m.words)) {
			values = append(values, fmt.Sprintf("  '%s %s') choices='%s' ;;", m.path, flag, m.words[flag]))
		}
	}
	slices.Sort(valued)
	return fmt.Sprintf(`_lento_choices() {
  local current=$1 previous=$2 command=lento flags word
  shift 2
  for word in "$@"; do
    case "$command $word" in %s) command="$command $word" ;; esac
  done
  case $command in
%s
  esac
  case $current in -*) choices=$flags ;; esac
  case $previous in %s) choices= ;; esac
  case "$command $previous" in
%s
  esac
}
`, strings.Join(paths, " | "), strings.Join(cases, "\n"), strings.Join(slices.Compact(valued), " | "), strings.Join(values, "\n"))
}

// bashCompletion undoes the splitting of --flag=value into three words.
const bashCompletion = `_lento() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  _lento_choices "$current" "$previous" "${COMP_WORDS[@]:0:COMP_CWORD}"
  COMPREPLY=($(compgen -W "$choices" -- "$current"))
}
complete -o default -F _lento lento`

const zshCompletion = `_lento() {
  local previous=${words[CURRENT - 1]} choices
  compset -P 1 '-*=' && previous=${IPREFIX%=}
  _lento_choices "$PREFIX" "$previous" "${(@)words[1,CURRENT - 1]}"
  compadd -- ${=choices} || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _lento lento`

func fishCompletion(menus []menu) string {
	var paths, lines []string
	for _, m := range menus {
		paths = append(paths, "'"+m.path+"'")
		prefix := fmt.Sprintf(`complete -c lento -n '__lento_is "%s"'`, m.path)
		if m.commands != nil {
			lines = append(lines, fmt.Sprintf("%s -f -a '%s'", prefix, strings.Join(m.commands, " ")))
		}
		for _, flag := range m.flags {
			text := prefix + " -l " + flag[2:]
			if words := m.words[flag]; words != "" {
				text += fmt.Sprintf(" -r -a '%s'", words)
			} else if slices.Contains(m.valued, flag) {
				text += " -r -F"
			}
			lines = append(lines, text)
		}
	}
	return fmt.Sprintf(`function __lento_is
  set -l command lento
  for word in (commandline -opc)[2..-1]
    contains -- "$command $word" %s; and set command "$command $word"
  end
  test "$command" = "$argv[1]"
end
%s`, strings.Join(paths, " "), strings.Join(lines, "\n"))
}
