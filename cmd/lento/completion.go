package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/sfa/hierarchy"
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
	if err := cmp.Or(needArgs(r.Context, 1, 1), r.onHost()); err != nil {
		return result{}, err
	}
	var script string
	switch shell, menus := r.Args().First(), menusOf(&cli.Command{Subcommands: r.App.Commands, Flags: r.App.Flags}, "lento"); shell {
	case "bash":
		script = bashCompletion(menus)
	case "zsh":
		script = "autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n" + bashCompletion(menus)
	case "fish":
		script = fishCompletion(menus)
	default:
		return result{}, usagef("there is no completion for %q: use bash, zsh or fish", shell)
	}
	return result{keys: map[string]any{"script": script}, table: func(w io.Writer) { line(w, "%s", script) }}, nil
}

// menu is what may follow the words of a command.
type menu struct {
	path            string
	commands, flags []string
}

func menusOf(c *cli.Command, path string) []menu {
	all := []menu{{path: path, flags: []string{"--help"}}}
	for _, flag := range c.Flags {
		if name := "--" + flag.Names()[0]; name != "--help" && flag.(cli.VisibleFlag).IsVisible() {
			all[0].flags = append(all[0].flags, name)
		}
	}
	for _, sub := range c.VisibleCommands() {
		if sub.Name != "help" {
			all[0].commands = append(all[0].commands, sub.Name)
			all = append(all, menusOf(sub, path+" "+sub.Name)...)
		}
	}
	return all
}

// flagValues holds the words that some flags take. The others are completed by file names.
var flagValues = map[string]string{
	"--backend": "auto cpu gpu", "--graph": "serial clustered", "--decoder": "gaussian knn", "--target": "class value",
	"--network":   strings.Join(hierarchy.Presets(), " "),
	"--expansion": "identity qexp cexp qexp/q2 cexp/q3 0.8exp sexp",
	"--distance":  "affine-invariant log-euclidean fisher-rao bhattacharyya hellinger mahalanobis",
}

func bashCompletion(menus []menu) string {
	var paths, cases, values []string
	for _, m := range menus {
		paths = append(paths, "'"+m.path+"'")
		cases = append(cases, fmt.Sprintf("  '%s') choices='%s' flags='%s' ;;", m.path, strings.Join(m.commands, " "), strings.Join(m.flags, " ")))
	}
	for _, flag := range slices.Sorted(maps.Keys(flagValues)) {
		values = append(values, fmt.Sprintf("  %s) choices='%s' ;;", flag, flagValues[flag]))
	}
	return fmt.Sprintf(`_lento() {
  local current=${COMP_WORDS[COMP_CWORD]} command=lento choices flags i
  for ((i = 1; i < COMP_CWORD; i++)); do
    case "$command ${COMP_WORDS[i]}" in %s) command="$command ${COMP_WORDS[i]}" ;; esac
  done
  case $command in
%s
  esac
  case ${COMP_WORDS[COMP_CWORD - 1]} in
%s
  -*) choices= ;;
  esac
  case $current in -*) choices=$flags ;; esac
  COMPREPLY=($(compgen -W "$choices" -- "$current"))
}
complete -o default -F _lento lento`, strings.Join(paths, " | "), strings.Join(cases, "\n"), strings.Join(values, "\n"))
}

func fishCompletion(menus []menu) string {
	var paths, lines []string
	for _, m := range menus {
		paths = append(paths, "'"+m.path+"'")
		prefix := fmt.Sprintf(`complete -c lento -n '__lento_is "%s"'`, m.path)
		if m.commands != nil {
			lines = append(lines, fmt.Sprintf("%s -f -a '%s'", prefix, strings.Join(m.commands, " ")))
		}
		for _, flag := range m.flags {
			if lines = append(lines, prefix+" -l "+flag[2:]); flagValues[flag] != "" {
				lines[len(lines)-1] += fmt.Sprintf(" -r -a '%s'", flagValues[flag])
			}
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
