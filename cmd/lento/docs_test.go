package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	tm "github.com/lento/lento/internal/test/testmath"
)

var checkout = os.DirFS("../..")

// pages returns the text of the manual and of the READMEs beside the code, by their paths in the checkout.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "*/README.md", "internal/*/*/README.md"} {
		names, err := fs.Glob(checkout, pattern)
		tm.Must(t, err)
		for _, name := range names {
			text, err := fs.ReadFile(checkout, name)
			tm.Must(t, err)
			all[name] = string(text)
		}
	}
	return all
}

func TestTheManualStaysShort(t *testing.T) {
	const mostWords = 24_000
	words := 0
	for name, text := range pages(t) {
		if name == "README.md" || strings.HasPrefix(name, "docs/") && name != "docs/commands.md" {
			words += len(strings.Fields(text))
		}
	}
	if words == 0 || words >= mostWords {
		t.Errorf("the manual has %d words beside the generated page, and must stay under %d", words, mostWords)
	}
}

func TestTableRowsStayShort(t *testing.T) {
	for name, text := range pages(t) {
		for row := range strings.SplitSeq(text, "\n") {
			if n := utf8.RuneCountInString(row); strings.HasPrefix(row, "|") && n > 300 {
				t.Errorf("%s has a row of %d characters: %.60s", name, n, row)
			}
		}
	}
}

var (
	relativeLink = regexp.MustCompile(`[^\\]\]\(([^):#\s]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives the headings of a page.
func anchors(text string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksResolveAndReachEveryPage(t *testing.T) {
	all, linked := pages(t), map[string]bool{"README.md": true}
	for name, text := range all {
		for _, match := range relativeLink.FindAllStringSubmatch(text, -1) {
			target, anchor := name, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
				linked[target] = true
			}
			if _, err := fs.Stat(checkout, target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s links to #%s, which %s lacks", name, anchor, target)
			}
		}
	}
	for name := range all {
		if !linked[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}
