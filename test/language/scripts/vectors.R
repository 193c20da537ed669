x <- c(a = 1.5, b = 20, c = NA, d = -3)
x[2]
x[-1]
x[c(TRUE, FALSE)]
x[["b"]]
x[!is.na(x) & x > 0]
x["e"] <- 7
x
y <- 1:5
y[8] <- 2L
y
y[is.na(y)] <- 0
rev(y)
names(y)[1:8] <- letters[1:8]
y
unname(y)
length(y)
head(1:20, -15)
tail(letters, 3)
3 -> z; z
(w = z^2)
if (z > 2) "large" else "small"
if (z > 5) "large"
f <- factor(c("lo", "hi", "lo", "mid"), levels = c("lo", "mid", "hi"))
f[2] <- "mid"
f
levels(f) <- c("L", "M", "M")
f
levels(f)[1] <- "low"
f
levels(f) <- list(first = "M", second = "low")
f
class(f); class(x); class(1:2); class("a"); class(y ~ x)
l <- list(a = 1, b = "text", c = list(d = 1:3))
l$c$d[2] <- 9L
l$b <- NULL
l
str(l)
unlist(l)
names(l)
c(list(1), 2)
is.null(NULL)
do.call(sum, list(1, 2, NA, na.rm = TRUE))
sapply(list(a = 1:3, b = 4:9), mean)
sapply(list(a = 1:3, b = 4:9), range)
setNames(1:2, c("one", "two"))
duplicated(c(1, 2, 1, NA, NA))
all.equal(1, 1 + 1e-10)
all.equal(1, 1.1)
identical(c(1, 2), c(1, 2))
1:3 |> rev() |> cumsum()
