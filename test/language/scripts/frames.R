d <- read.csv("warpbreaks.csv", stringsAsFactors = TRUE)
str(d)
head(d, 3)
tail(d, 2)
dim(d); nrow(d); names(d)
summary(d)
summary(d$breaks)
d[d$breaks > 50, ]
d[c(1, 1, 2), c("wool", "breaks")]
d[2, 1]
d[order(-d$breaks)[1:3], -2]
subset(d, breaks < 13 & wool == "A", select = -wool)
with(d, mean(breaks[wool == "B"]))
head(transform(d, root = sqrt(breaks), breaks = NULL), 2)
head(within(d, { a <- breaks + 1; b <- a * 2 }), 2)
unique(d[, 2:3])
sapply(d, class)
e <- data.frame(x = 1:3, `y z` = c(2.5, NA, 4), g = "k")
e
e[2, c(1, 2)] = e[2, c(2, 1)]
e$w <- e$x * 2
e[["g"]] <- NULL
e
is.na(e$x)
colSums(is.na(e))
complete.cases(e)
na.omit(e)
e[is.na(e)] <- 0
names(e)[2] <- "y"
rownames(e) <- c("p", "q", "r")
e["q", ]
round(e / 3, 1)
t(e)
colMeans(e)
cbind(e, k = 7:9)
rbind(data.frame(a = 1, b = "x"), data.frame(b = "y", a = 2))
expand.grid(x = 1:2, g = c("b", "a"))
merge(data.frame(k = c(2, 1, 3), a = 4:6), data.frame(k = c(1, 2, 2, 4), b = 7:10), all = TRUE)
print(data.frame(a = 1:2), row.names = FALSE)
write.csv(data.frame(a = 1:2, b = c(0.5, NA)), row.names = FALSE)
read.table(text = "a b\n1 2\n3 4", header = TRUE)
read.csv2(text = "a;b\n1,5;2")
is.na(data.frame(a = c(1, NA), b = "x"))
d$z <- scale(d$breaks)
nrow(subset(d, z > 2))
table(d$z > 2)
rownames(d[d$z > 2, 1:2][2:3, ])
