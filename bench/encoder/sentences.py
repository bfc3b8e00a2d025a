"""The 1,000 test sentences: model-written parts, combined with a fixed seed."""

import random
import unicodedata

# For each language: openings, requests, and what may follow them.
PARTS = {
    "en": (
        "|Hey, |Quick question: |Good morning! |URGENT: |ok so |Sorry to bother you, but |Before I forget, ",
        ("what's the weather in Denver tomorrow?|remind me to call the dentist at 4:30pm.|the NAS won't boot after the update."
        "|summarise today's headlines.|which decks won the regional championship?|my sister's birthday is on March 3rd."
        "|how much disk space is left?|translate this contract into French.|I'm allergic to peanuts and shellfish."
        "|book a table for six.|why did the backup fail last night?|the tomatoes need less water in autumn."
        "|is $1,249.99 too much for a used ThinkPad?|turn off the kitchen lights.|who wrote The Left Hand of Darkness?"
        "|the naïve café owner didn't read my résumé.|cancel every meeting on Friday.|explain photosynthesis to a child."),
        ("| Thanks.| I need it before the train leaves.| Don't tell Maria yet.| It worked fine last week, I swear."
        "| Keep it short, please.| lol| We talked about this in October, when the roof was leaking."),
    ),
    "es": (
        "|Oye, |Buenos días, |Una duda: |¡Órale! |porfa |Disculpa la molestia, pero |Antes de que se me olvide, ",
        ("¿va a llover mañana en Querétaro?|recuérdame pagar la luz el miércoles.|el pingüino del acuario se llama Ñoño."
        "|dame las noticias de México.|¿dónde hay torneo de Pokémon el sábado?|mi abuela cumple 90 años en diciembre."
        "|el servidor se reinició sin avisar.|¿cuánto cuesta el envío a Logroño?|no puedo comer lácteos ni azúcar."
        "|apaga la calefacción del salón.|q onda, ya llegaste a la estacion?|busca vuelos baratos a Bogotá."
        "|la reunión se pospuso hasta las 17:45.|¿quién ganó el clásico?|son 1.250,50 € más IVA."
        "|escribe una canción de cuna.|se me descompuso el refrigerador.|explícame qué es la inflación."),
        ("| Gracias.| Es para hoy, ¡eh!| No le digas a José todavía.| Ayer funcionaba perfectamente."
        "| Sé breve.| jajaja| Lo hablamos en otoño, cuando se inundó el sótano."),
    ),
    "zh": (
        "|你好，|请问，|早上好！|紧急：|那个……|不好意思，|趁我还记得，",
        ("明天上海会下雨吗？|提醒我周五下午三点开会。|服务器的硬盘快满了。|给我看看今天的新闻。|哪里有宝可梦比赛？"
        "|我妈妈的生日是农历八月十五。|把这份合同翻译成英文。|我对花生过敏。|帮我订六个人的位子。|昨晚的备份为什么失败了？"
        "|請幫我查臺北到高雄的車票。|用Zoom还是腾讯会议？|这台iPhone 15卖￥４９９９贵不贵？|关掉客厅的灯。"
        "|《红楼梦》是谁写的？|“塞翁失马”是什么意思？|冰箱坏了，牛奶都酸了。|解释一下什么是通货膨胀。"),
        "|谢谢。|火车开之前要用。|先别告诉小王。|上个星期还好好的。|简单说就行。|哈哈哈哈|我们十月份屋顶漏水的时候聊过这件事。",
    ),
}
EMOJI = ["😀", "👍🏽", "👨‍👩‍👧‍👦", "🇲🇽", "❤️", "🎉🎉🎉", "1️⃣", "🫠", "☕", "🏳️‍🌈", "™️", "🐉🔥"]
LINKS = [
    "https://example.com/a/b?q=caf%C3%A9&n=10#top", "http://192.0.2.7:8080/status", "ana.lópez@example.org",
    "www.example.net/新闻/2026-03-01.html", "~/scripts/backup_v2.sh --dry-run", "C:\\Users\\Ana\\notas.txt",
]
ODD = [
    "", " ", "\n\t\r\n", "a", "?", "的", "ñ", "0", "ok", "sí", "No.", "好", "\x00", "a\x00b\x07c\x1b[0m", "\ufeffhola", "\ufffd",
    "<s>", "a</s>b", "fill <mask> in", "<unk><pad> <s", "＜ｓ＞", "▁", "a▁b ▁▁c▁", "a\u00a0b\u2003c\u3000d\u2028e\x85f",
    "zero\u200bwidth\u200djoin\u00adsoft", "ﬁ ﬂ ½ ² ㎏ ㈱ Ⅷ …", "ＦＵＬＬ ｗｉｄｔｈ ｶﾞｷﾞ", "𝓯𝓪𝓷𝓬𝔂 𝐛𝐨𝐥𝐝", "Z\u0351\u036ba\u0300\u0301l\u0327go",
    "\u0301", "´¨¸", "𠮷𩸽𪚥", "\ue000\ue001 x \U0010fffd", "مرحبا بالعالم", "שלום עולם", "Привет, мир", "こんにちは世界",
    "안녕하세요", unicodedata.normalize("NFD", "한국어"), "नमस्ते दुनिया", "สวัสดีครับ น้ำ", "Tiếng Việt", "İstanbul ß ẞ ǅ",
    "." * 37, "-" * 80, "a" * 1000, "0" * 23, "ha" * 99, "3.14159265358979", "+52 55 0100 0199", "9f86d081884c7d659a2feaa0c55ad015",
    '{"a": [1, null], "b": "\\n"}', "SELECT * FROM t WHERE x <> 1;", "for i := range n {\n\tsum += i\n}", "# Title\n\n- **bold**\n- `code`",
    "😀" * 300, "word " * 125, "word " * 126, "word " * 127, "word " * 5000,
]


def plain(rng: random.Random, language: str) -> str:
    return "".join(rng.choice(part.split("|")) for part in PARTS[language])


def varied(rng: random.Random) -> str:
    language = rng.choice(list(PARTS))
    s = plain(rng, language)
    match rng.randrange(20):
        case 0 | 1 | 2:
            return s + rng.choice(["", " "]) + rng.choice(EMOJI)
        case 3 | 4:
            return f"{s} {rng.choice(LINKS)}"
        case 5:
            return unicodedata.normalize("NFD", plain(rng, "es"))
        case 6:
            return s.upper()
        case 7:
            return s + "\r\n" + plain(rng, rng.choice(list(PARTS)))
        case 8:
            return s[: rng.randrange(1, 12)]
        case 9 if rng.random() < 0.5:
            return " ".join(plain(rng, language) for _ in range(rng.randrange(5, 40)))
    return s


def sentences() -> list[str]:
    rng = random.Random(1)
    found = dict.fromkeys(ODD + EMOJI + LINKS)
    while len(found) < 1000:
        found[varied(rng)] = None
    return list(found)
