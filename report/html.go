package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"

	"github.com/lento/lento/internal/base/version"
	"github.com/lento/lento/report/internal/chart"
)

//go:embed style.css
var style string

// head forbids scripts and requests, and gives an empty icon so that the browser asks for none.
const head = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>`

// A longer table than openRows begins folded. It ends after about tableBytes.
const (
	openRows   = 30
	tableBytes = 400_000
)

// markup is a page that is being written.
type markup struct{ bytes.Buffer }

// line fills the format's verbs with escaped texts.
func (m *markup) line(format string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = chart.Escape(text)
	}
	m.Write(fmt.Appendf(nil, format+"\n", escaped...))
}

// WriteHTML writes the page.
func (p *Page) WriteHTML(w io.Writer) error {
	var m markup
	m.line(head, p.Title)
	m.WriteString("<style>\n" + style + "</style>\n</head>\n<body>\n")
	m.line("<h1>%s</h1>\n<dl>", p.Title)
	for _, f := range p.Facts {
		m.line("<dt>%s</dt><dd>%s</dd>", f.Name, f.Value)
	}
	m.line("</dl>")
	if len(p.Warnings) > 0 {
		m.line(`<div class="warnings">`)
		for _, warning := range p.Warnings {
			m.line("<p><b>Warning:</b> %s</p>", warning)
		}
		m.line("</div>")
	}
	if len(p.Figures) > 2 {
		m.line("<nav>")
		for _, f := range p.Figures {
			m.line(`<a href="#%s">%s</a>`, f.Name, f.Title)
		}
		m.line("</nav>")
	}
	for _, f := range p.Figures {
		m.line(`<h2 id="%s">%s <code>%[1]s</code></h2>`+"\n<figure>\n<figcaption>%[3]s</figcaption>", f.Name, f.Title, f.Caption)
		m.Write(f.chart.SVG(f.Title))
		m.line("</figure>")
	}
	if len(p.Notes) > 0 {
		m.line("<h2>Not shown</h2>")
	}
	for _, note := range p.Notes {
		m.line(`<p class="note">%s</p>`, note)
	}
	if len(p.Tables) > 0 {
		m.line("<h2>Numbers</h2>")
	}
	for _, t := range p.Tables {
		m.table(t)
	}
	m.line("<footer>Made by lento %s</footer>\n</body>\n</html>", version.String())
	_, err := m.WriteTo(w)
	return err
}

func (m *markup) table(t Table) {
	if t.Title != "" {
		m.line(map[bool]string{true: "<details open>", false: "<details>"}[len(t.Rows) <= openRows]+"<summary>%s</summary>", t.Title)
		defer m.line("</details>")
	}
	m.line(`<div class="table"><table>`)
	row := func(cell string, texts []string) {
		m.WriteString("<tr>")
		if len(texts) == 1 && len(t.Header) != 1 {
			cell = `<td colspan="99">`
		}
		for _, text := range texts {
			m.WriteString(cell + chart.Escape(text))
		}
		m.line("")
	}
	if t.Header != nil {
		row("<th>", t.Header)
	}
	end := m.Len() + tableBytes
	for i, cells := range t.Rows {
		if m.Len() > end {
			row("<td>", []string{fmt.Sprintf("and %s more", count(len(t.Rows)-i, "row"))})
			break
		}
		row("<td>", cells)
	}
	m.line("</table></div>")
}
