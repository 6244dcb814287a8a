package preset

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"trawl/internal/value"
)

// price is an amount, and the currency sign or code that came with it.
type price struct {
	amount decimal.Decimal
	mark   string
}

// shownPrice is a price in the view, and how likely it is to be the product's.
type shownPrice struct {
	price
	zone  zone
	score float64
}

// A shown price needs a score of plausible to be taken when the page declares
// none, and of convincing to overrule a declared price that is not shown.
const plausible, convincing = 1, 4

// price weighs what the page declares against what it shows, since declared
// prices go stale, leave out tax, or miss a sale.
func (l listing) price(availability string) (price, bool) {
	declared, shown := l.declaredPrices(), l.shownPrices()
	var best shownPrice
	confirmed := false
	for _, s := range shown {
		i := slices.IndexFunc(declared, func(d price) bool { return d.amount.Equal(s.amount) })
		if i >= 0 && s.zone&replaced == 0 {
			s.score += 5
			s.mark = cmp.Or(declared[i].mark, s.mark)
			confirmed = true
		}
		if s.score > best.score {
			best = s
		}
	}
	switch {
	case len(declared) > 0 && best.score < convincing:
		return declared[0], true
	case availability == "OutOfStock" && !confirmed && best.score < convincing:
		return price{}, false
	}
	return best.price, best.score >= plausible
}

func (l listing) declaredPrices() []price {
	var prices []price
	add := func(amounts []*thing, mark string) {
		for _, t := range amounts[:min(len(amounts), 4)] {
			// schema.org and OpenGraph ask for a decimal point, in any language.
			amount, err := value.Decimal(t.text, value.Machine)
			if t.shown {
				amount, err = l.amount(t.text, mark)
			}
			if err == nil && amount.IsPositive() {
				prices = append(prices, price{amount, mark})
			}
		}
	}
	for _, offer := range l.offers {
		if offer.get("pricetype") == "" { // such as ListPrice or StrikethroughPrice
			add(offer.all("price", "lowprice"), offer.get("pricecurrency"))
		}
	}
	add(l.meta.all("product:sale_price:amount", "product:price:amount", "og:price:amount"), l.meta.get("product:price:currency", "og:price:currency"))
	return prices
}

// amount reads a price as shown. Only a few currencies have three decimals, so
// in the rest a price such as 4.250 is in thousands whatever the language.
func (l listing) amount(text, mark string) (decimal.Decimal, error) {
	if slices.Contains(thousandths, l.currency(mark)) {
		return value.Decimal(text, value.Context{Locale: cmp.Or(l.lang, "en")})
	}
	if strings.Contains(text, ".") {
		return value.Decimal(text, value.Context{Locale: "de"})
	}
	return value.Decimal(text, value.Machine)
}

const (
	figure = `\d+(?:[.,'’]\d+| \d{3}\b)*`
	marks  = `(?:\b[A-Z]{1,2} ?)?\p{Sc}|\b(?:` + currencyCodes + `)|(?i:\b(?:kr|kn|lei|ft|rs|rp|rm|tl|fr|sr)\b\.?|zł|kč|руб\.?|р\.|грн|лв\.?|ر\.س|د\.إ)|[円元원]`
)

var (
	priceText = regexp.MustCompile(`(` + marks + `) ?(` + figure + `)|(` + figure + `)(?:[.,][-–])? ?(` + marks + `|` + currencyCodes + `)`)
	bareText  = regexp.MustCompile(`^(` + figure + `)(?:[.,:][-–])?\*?$`)
	// otherAmount matches words that make an amount something other than the price.
	otherAmount = regexp.MustCompile(`(?i)\b(?:was|save|rrp|msrp|uvp|statt|list price|regular price|shipping|delivery|postage|versand\w*|livraison|env[ií]o|spedizione|over|off|month\w*|mois|économisez|risparmi|ahorr\w+|sparen|excl?|ex (?:vat|tax)|ohne mwst|sin iva|bez dph|netto|ht)\b|/ ?(?:mo|kg|l|100)|原價|原价|доставк|скидк`)
)

// shownPrices finds the amounts in the view that have a currency or are named as prices.
func (l listing) shownPrices() []shownPrice {
	// reach is in spans from the name: many screens of text.
	const maxPriceText, reach = 80, 2000
	var prices []shownPrice
	after := 0
	for i := max(0, l.anchor-reach); i < min(len(l.spans), l.anchor+reach); i++ {
		s := l.spans[i]
		if s.zone&(elsewhere|linked) == elsewhere|linked || len(s.text) > maxPriceText || !strings.ContainsAny(s.text, "0123456789") {
			continue
		}
		text, taken := l.joinPrice(i)
		p, rest, ok := l.readPrice(text, s.zone)
		if !ok {
			continue
		}
		z := s.zone
		if otherAmount.MatchString(rest) || i > 0 && l.spans[i-1].isLabelForOther() {
			z |= replaced
		}
		score := z.score() - distanceCost(i-l.anchor) - float64(len(rest))/20
		if p.mark == "" {
			score--
		}
		if i >= l.anchor && z&(hidden|elsewhere) == 0 {
			score -= 0.2 * float64(min(after, 5))
			after++
		}
		prices = append(prices, shownPrice{p, z, score})
		i += taken
	}
	return prices
}

func (s span) isLabelForOther() bool {
	return len(s.text) < 25 && !strings.ContainsAny(s.text, "0123456789") && strings.HasSuffix(s.text, ":") && otherAmount.MatchString(s.text)
}

var zoneWeights = map[zone]float64{priced: 2.5, current: 1, replaced: -4, elsewhere: -3, linked: -2.5, hidden: -2.5}

func (z zone) score() float64 {
	score := 4.0
	for fact, weight := range zoneWeights {
		if z&fact != 0 {
			score += weight
		}
	}
	return score
}

// distanceCost grows slowly with the spans between the name and a price, which
// is seldom far above the name.
func distanceCost(spans int) float64 {
	if spans < 0 {
		spans *= -6
	}
	return math.Log1p(float64(spans) / 20)
}

var (
	onlyMark     = regexp.MustCompile(`^(?:` + marks + `)$`)
	startMark    = regexp.MustCompile(`^(?:[.,][-–])? ?(?:` + marks + `)`)
	cents        = regexp.MustCompile(`^(?:[.,]|(€))? ?(\d\d) ?(` + marks + `)?$`)
	withoutMarks = strings.NewReplacer(".", "", ",", "")
	endsWhole    = regexp.MustCompile(`^(\D*\d{1,3}(?:[., ]?\d{3})*)[.,]? ?(€?)$`)
)

// joinPrice puts together a price that markup has split into sign, units and
// cents. It returns the text, and how many spans after the i-th it took.
func (l listing) joinPrice(i int) (text string, taken int) {
	text = l.spans[i].text
	next := func(k int) string {
		if i+k < len(l.spans) && len(l.spans[i+k].text) < 20 && closeKin(l.spans[i], l.spans[i+k]) {
			return l.spans[i+k].text
		}
		return ""
	}
	if whole := endsWhole.FindStringSubmatch(text); whole != nil {
		skip, mark := 0, whole[2]
		if between := next(1); between == "." || between == "," || between == "€" {
			skip, mark = 1, strings.Trim(between, ".,")
		}
		// In "€20" and then "€15", the second is another price.
		if m := cents.FindStringSubmatch(next(1 + skip)); m != nil && (m[1]+m[3] == "" || !priceText.MatchString(whole[1])) {
			text, taken = withoutMarks.Replace(whole[1])+"."+m[2]+cmp.Or(mark, m[1], m[3]), 1+skip
		}
	}
	switch {
	case priceText.MatchString(text):
	case i > 0 && onlyMark.MatchString(l.spans[i-1].text) && closeKin(l.spans[i-1], l.spans[i]):
		text = l.spans[i-1].text + text
	case startMark.MatchString(next(taken + 1)):
		text += " " + startMark.FindString(next(taken+1))
	}
	return text, taken
}

// closeKin reports whether two spans are in one element, or at most two levels below one.
func closeKin(a, b span) bool {
	for x, i := a.node, 0; x != nil && i < 3; x, i = x.Parent, i+1 {
		for y, j := b.node, 0; y != nil && i+j < 4; y, j = y.Parent, j+1 {
			if x == y {
				return true
			}
		}
	}
	return false
}

// readPrice returns the first price in text, and the rest of the text.
func (l listing) readPrice(text string, z zone) (p price, rest string, ok bool) {
	var digits string
	if m := priceText.FindStringSubmatch(text); m != nil {
		digits, p.mark, rest = m[2]+m[3], m[1]+m[4], strings.Replace(text, m[0], "", 1)
	} else if m := bareText.FindStringSubmatch(text); m != nil && z&priced != 0 {
		digits = m[1]
	} else {
		return p, "", false
	}
	amount, err := l.amount(digits, p.mark)
	p.amount = amount
	return p, rest, err == nil && amount.IsPositive() && !strings.HasPrefix(rest, "-") && !strings.HasPrefix(rest, "+")
}
