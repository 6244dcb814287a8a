package preset

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"
)

// currencyCodes are the ISO 4217 codes looked for beside a shown amount. The
// whole list would also match words such as ALL and TOP.
const currencyCodes = `USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BGN|RSD|RUB|UAH|BYN|KZT|INR|PKR|IDR|MYR|SGD|HKD|TWD|KRW|THB|VND|PHP|AED|SAR|QAR|KWD|BHD|OMR|JOD|TND|EGP|ILS|ZAR|NGN|KES|BRL|MXN|ARS|CLP|COP`

// thousandths are the currencies with three decimals.
var thousandths = []string{"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"}

// currencies lists what each sign can mean.
var currencies = map[string]string{
	"€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "₩": "KRW", "원": "KRW", "₺": "TRY", "TL": "TRY", "₴": "UAH", "ГРН": "UAH",
	"₪": "ILS", "₫": "VND", "฿": "THB", "₱": "PHP", "₦": "NGN", "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "KN": "HRK", "ЛВ": "BGN",
	"RP": "IDR", "RM": "MYR", "FR": "CHF", "SR": "SAR", "ر.س": "SAR", "د.إ": "AED", "円": "JPY",
	"US$": "USD", "R$": "BRL", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "NT$": "TWD", "S$": "SGD", "MX$": "MXN",
	"$": "USD CAD AUD NZD MXN ARS CLP COP UYU SGD HKD TWD", "¥": "JPY CNY", "￥": "JPY CNY", "元": "CNY TWD HKD",
	"KR": "SEK NOK DKK ISK", "RS": "INR PKR LKR NPR", "LEI": "RON MDL", "РУБ": "RUB BYN", "Р": "RUB BYN",
}

// currency returns the ISO 4217 code for a sign or code. A sign that several
// currencies share is settled by the page's declarations, domain or language.
func (l listing) currency(mark string) string {
	declared := strings.ToUpper(cmp.Or(l.declared("pricecurrency"), l.meta.get("product:price:currency", "og:price:currency")))
	mark = strings.ToUpper(strings.TrimSuffix(strings.ReplaceAll(cmp.Or(mark, declared), " ", ""), "."))
	if unit, err := currency.ParseISO(mark); err == nil {
		return unit.String()
	}
	senses := strings.Fields(currencies[mark])
	if len(senses) == 1 {
		return senses[0]
	}
	host := l.url.Hostname()
	domain, _ := language.ParseRegion(host[strings.LastIndex(host, ".")+1:]) // "com" is the Comoros, which no sign above means
	hints := []string{declared, currencyOf(domain)}
	if tag, err := language.Parse(l.lang); err == nil {
		region, _ := tag.Region()
		hints = append(hints, currencyOf(region))
	}
	for _, code := range hints {
		if slices.Contains(senses, code) {
			return code
		}
	}
	return ""
}

func currencyOf(region language.Region) string {
	unit, _ := currency.FromRegion(region)
	return unit.String()
}
