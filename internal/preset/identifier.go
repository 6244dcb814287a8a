package preset

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/value"
)

// label matches one of the alternatives as the label of a code.
func label(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[^\pL\d]*(?:` + alternatives + `)(?:$|[ .:：#°]+(.*))`)
}

var (
	// skuLabel names the seller's own code for a product.
	skuLabel = label(`sku(?: (?:code|id|number|no))?|asin|(?:(?:\pL+ )?(?:product|item|article)|art|stock|catalog(?:ue)?|cat|order|web|style|ad|post|listing|lot)\.? ?(?:code|number|no|nr|id|ref|#)` +
		`|(?:artikel|art|bestell|produkt|vare)[.-]{0,2} ?(?:nummer|nr)|art|r[ée]f(?:[ée]rence|erencia|erência)?(?: (?:produit|article|no|number))?` +
		`|(?:c[oó]d(?:e|igo|ice)?|k[oó]d|id|n[°º]|nr|numer|numéro)\.?(?: (?:d[eoiu]l?|d'))? ?(?:produ[a-z]+|prodotto|art[ií]c[a-z]+|towaru|zboží|tovaru|ref[a-z]*|katalogowy)` +
		`|c[oó]d(?:e|igo|ice)?|k[oó]d|(?:ürün|stok) kodu|cikkszám|tuotenumero|šifra(?: proizvoda| artikla)?|артикул|арт|код(?: товар[ау])?|κωδικός(?: προϊόντος)?` +
		`|商品(?:編號|编号|番号|コード|貨號)|[貨货][號号]|品番|상품 ?(?:번호|코드)|mã sản phẩm|מק"ט|קוד מוצר|رمز المنتج`)
	gtinLabel = label(`ean(?:[ -]?13)?|upc|gtin(?:-?1[234])?|isbn(?:-?13)?|barcode|jan`)
	// code is an identifier at the start of a text.
	code         = regexp.MustCompile(`^[A-Za-z0-9]+(?:[-_./][A-Za-z0-9]+)*`)
	spacedDigits = regexp.MustCompile(`^\d+(?: \d+)+$`)
	// idName matches the attributes and form fields that hold a product's id.
	idName   = regexp.MustCompile(`(?i)sku|(?:prod|product|item|article|goods|offer|\bp)[-_]?(?:id|code|no)`)
	skuNames = words(`sku`)
)

// codes returns the identifier that each text starts with.
func codes(texts ...string) []string {
	const minCode, maxCode = 3, 40
	var found []string
	for _, text := range texts {
		if spacedDigits.MatchString(text) && len(text) <= maxCode {
			found = append(found, text)
			continue
		}
		if c := code.FindString(text); len(c) >= minCode && len(c) <= maxCode && strings.ContainsAny(c, "0123456789") {
			found = append(found, c)
		}
	}
	return found
}

// sku prefers the code that the shop shows to its customers, since the
// declared one is often a database key or that of one size.
func (l listing) sku() string {
	declared := cmp.Or(l.declared("sku"), l.meta.get("product:retailer_item_id", "product:sku", "og:sku"))
	declared = strings.TrimPrefix(declared, "sku:")
	if strings.Count(declared, " ") > 1 && len(codes(declared)) == 0 {
		declared = "" // a name, put there to quiet a validator
	}
	shown := codes(l.labelled(skuLabel)...)
	if slices.Contains(shown, declared) {
		return declared
	}
	address := strings.Join(splitWords(l.url.RequestURI()), "")
	for _, c := range append(shown, declared) {
		if len(c) > 3 && strings.Contains(address, strings.Join(splitWords(c), "")) {
			return c
		}
	}
	if sku := cmp.Or(cmp.Or(shown...), declared); sku != "" {
		return sku
	}
	for _, s := range l.spans[l.anchor:] {
		if c := cmp.Or(codes(s.text)...); c == s.text && s.zone&elsewhere == 0 && skuNames.names(s.node) {
			return c
		}
	}
	return cmp.Or(l.idInURL(), cmp.Or(codes(lastSegment(l.declared("productid")), l.declared("mpn"))...))
}

// idInURL returns the part of the URL that the page's markup calls a product id.
func (l listing) idInURL() string {
	inURL := words(l.url.RequestURI())
	for parameter := range strings.SplitSeq(l.url.RawQuery, "&") {
		if name, id, _ := strings.Cut(parameter, "="); idName.MatchString(name) && len(codes(id)) > 0 {
			return codes(id)[0]
		}
	}
	for n := range elements(l.doc, value.IsUnread) {
		if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool {
			return len(a.Val) < 40 && inURL[strings.ToLower(a.Val)] && len(codes(a.Val)) > 0 &&
				idName.MatchString(a.Key+" "+attr(n, "name")+" "+attr(n, "id"))
		}); i >= 0 {
			return n.Attr[i].Val
		}
	}
	return ""
}

func (l listing) gtin() string {
	declared := []string{l.declared("gtin13", "gtin", "gtin12", "gtin14", "gtin8", "isbn"), l.meta.get("product:ean", "product:upc", "og:upc", "book:isbn")}
	for _, c := range codes(append(declared, l.labelled(gtinLabel)...)...) {
		if digits := strings.NewReplacer("-", "", " ", "").Replace(c); isGTIN(digits) {
			return digits
		}
	}
	return ""
}

// isGTIN checks the length and GS1's check digit.
func isGTIN(s string) bool {
	sum := 0
	for i, r := range s {
		if r < '0' || r > '9' {
			return false
		}
		sum += int(r-'0') * (1 + 2*((len(s)-1-i)%2))
	}
	return slices.Contains([]int{8, 12, 13, 14}, len(s)) && sum > 0 && sum%10 == 0
}
