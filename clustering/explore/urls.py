from django.urls import path

from clustering.explore import cluster_views, figure_views, run_views, suggestion_views, tag_views

app_name = "explore"
urlpatterns = [
    path("runs/<int:pk>/clusters/", run_views.overview, name="overview"),
    path("runs/<int:pk>/data/", run_views.data, name="data"),
    path("runs/<int:pk>/compare/", run_views.compare, name="compare"),
    path("runs/<int:pk>/suggest/", suggestion_views.suggest, name="suggest"),
    path("runs/<int:pk>/judged/", cluster_views.judged, name="judged"),
    path("runs/<int:pk>/clusters/<slug:method>/<int:cluster>/", cluster_views.cluster, name="cluster"),
    # Tags go in the query, since one may be "..", or hold a slash.
    path("runs/<int:pk>/tags/", tag_views.tags, name="tag"),
    path("runs/<int:pk>/tags/search/", tag_views.search, name="search"),
    path("runs/<int:pk>/figures/<slug:name>.<slug:format>", figure_views.download, name="figure"),
    path("runs/<int:pk>/pictures/<slug:name>.png", figure_views.picture, name="picture"),
    path("runs/<int:pk>/map-view/", figure_views.map_view, name="map_view"),
]
