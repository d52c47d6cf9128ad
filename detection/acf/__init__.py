"""Aggregate Channel Features (Dollár, Appel, Belongie and Perona, TPAMI 2014).

An image becomes ten coarse channels of colour and gradient. A window slides over them at every
scale, and boosted trees that each read a few single cells decide whether it holds a person. Two
shortcuts make it fast: most scales are resampled from a neighbour instead of computed (`pyramid`),
and most windows are given up after a few trees (`cascade`).
"""
