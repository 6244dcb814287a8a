package extract

import (
	"time"

	"trawl/internal/preset"
	"trawl/internal/spec"
	"trawl/internal/table"
)

// pageSelectors are the fields of the page preset that are plain selectors.
var pageSelectors = map[string]spec.Selector{
	"title":       {CSS: "title"},
	"description": {CSS: `meta[name="description" i]`, Attr: "content"},
}

// presetProperties are the names in structured data that each preset accounts for.
var presetProperties = map[spec.Preset][]string{
	spec.PresetArticle: {"headline", "name", "articleBody", "description", "datePublished", "publisher", "url", "mainEntityOfPage"},
	spec.PresetProduct: {"offers", "priceCurrency", "gtin8", "gtin12", "gtin13", "gtin14", "url"},
}

// presetValues holds what the presets found on a page, for all the record types that use them.
type presetValues struct {
	article *preset.ArticleFields
	product *preset.ProductFields
}

func (p *page) article() *preset.ArticleFields {
	if p.presets.article == nil {
		p.presets.article = new(preset.ArticleFields)
		if p.format == formatHTML && p.tree() != nil {
			*p.presets.article = preset.Article(p.tree(), p.URL.String(), p.FetchedAt)
		}
	}
	return p.presets.article
}

func (p *page) product() *preset.ProductFields {
	if p.presets.product == nil {
		p.presets.product = new(preset.ProductFields)
		if p.format == formatHTML && p.tree() != nil {
			*p.presets.product = preset.Product(p.tree(), p.URL.String())
		}
	}
	return p.presets.product
}

// presetValue returns a preset's field, as the type that the spec gives it.
func (p *page) presetValue(name spec.Preset, f *field) (table.Value, *mismatch) {
	var text string
	switch name {
	case spec.PresetArticle:
		a := p.article()
		if f.Name == "text" && f.Type.Kind == table.KindMarkdown && a.Content != nil {
			return p.convertAll(f, []item{{node: a.Content}})
		}
		text = articleField(a, f.Name)
	case spec.PresetProduct:
		text = productField(p.product(), f.Name)
	default:
		text = p.language()
	}
	switch {
	case text == "":
		return nil, nil
	case f.Type == table.Type{Kind: table.KindString}: // as it is, with its paragraphs
		return table.String(text), nil
	}
	return p.convertAll(f, []item{{text: text, isText: true, isAttr: true}})
}

func articleField(a *preset.ArticleFields, name string) string {
	if name == "published" && !a.Published.IsZero() {
		return a.Published.Format(time.RFC3339Nano)
	}
	return map[string]string{
		"title": a.Title, "text": a.Text, "summary": a.Summary, "author": a.Author, "image": a.Image, "source": a.Source,
	}[name]
}

func productField(p *preset.ProductFields, name string) string {
	if name == "price" && p.Price.Valid {
		return table.Decimal{Decimal: p.Price.Decimal}.String()
	}
	return map[string]string{
		"name": p.Name, "currency": p.Currency, "sku": p.SKU, "gtin": p.GTIN,
		"brand": p.Brand, "availability": p.Availability, "image": p.Image,
	}[name]
}

// stories lists the cells that wait for a story id.
func (x *extraction) stories() {
	for _, r := range x.matched {
		column := r.schema.Column("story")
		if column < 0 || !r.fields[column].FromPreset {
			continue
		}
		for row := range x.result.Tables[r.table].Values {
			if signature := x.article().Signature; len(signature) > 0 {
				x.result.Stories = append(x.result.Stories, Story{r.table, row, column, signature})
			}
		}
	}
}
